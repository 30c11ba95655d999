"""Stacks the layers into one policy: preset, the user's file, project files, variables."""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from guardhook.errors import ConfigError
from guardhook.policy.layers import (
    Key,
    Layer,
    Values,
    checked_layer,
    parse_layer,
    policy_of,
    preset_layer,
    read_file,
    unknown_name,
)
from guardhook.policy.locations import default_config, may_be_absent
from guardhook.policy.model import Policy
from guardhook.policy.projects import ProjectFile, project_files

_STATE = ("session", "dir")


class Config(Struct, frozen=True):
    """A policy, and how it came about."""

    policy: Policy
    sources: dict[Key, str]  # the layer that set each value; the rest are defaults
    refused: tuple[tuple[str, Key], ...]  # the keys of untrusted layers that were left out, each after its layer
    projects: tuple[ProjectFile, ...]


def load_policy(config: Path | None, cwd: str | None, environ: Mapping[str, str], preset: str | None = None) -> Policy:
    """The policy in force: the same object for as long as no file changes. Without `cwd`, no project file applies."""
    return load_config(config, cwd, environ, preset).policy


def load_config(config: Path | None, cwd: str | None, environ: Mapping[str, str], preset: str | None = None) -> Config:
    path = config or default_config()
    # The cache is keyed by content, which costs little more than a stamp and cannot miss two edits in one clock tick.
    content = read_file(path)
    if content is None and config and not may_be_absent(path):
        raise ConfigError(f"{path} does not exist. Create it, even empty, or name another file with --config.")
    projects = project_files(path, cwd, environ) if cwd else ()
    confidential = environ.get("GUARDHOOK_CONFIDENTIAL", "").lower() not in ("", "0", "false", "no", "off")
    return _stack(str(path), content or b"", projects, preset, confidential, environ.get("GUARDHOOK_TASK", ""))


@lru_cache(maxsize=32)
def _stack(
    path: str, content: bytes, projects: tuple[ProjectFile, ...], preset: str | None, confidential: bool, task: str
) -> Config:
    trusted = [_user_layer(path, content), *(_trusted_layer(file) for file in projects if file.trusted)]
    if preset:
        trusted.append(checked_layer("--preset", {"preset": preset}))
    chosen = [layer.values["preset",] for layer in trusted if ("preset",) in layer.values]
    stack = _Stack()
    for layer in (preset_layer(chosen[-1] if chosen else Policy().preset), *trusted):
        stack.override(layer)
    stack.check_tasks()
    for file in projects:
        if not file.trusted:
            stack.tighten(_with_its_preset(parse_layer(file.path, file.content)))
    if confidential:
        stack.tighten(Layer("GUARDHOOK_CONFIDENTIAL", {("confidential", "session"): True}))
    if task:
        stack.tighten(Layer("GUARDHOOK_TASK", {("task",): task}))
    return Config(policy_of(stack.values), stack.sources, tuple(stack.refused), projects)


class _Stack:
    def __init__(self) -> None:
        self.values: Values = {}
        self.sources: dict[Key, str] = {}
        self.refused: list[tuple[str, Key]] = []

    def override(self, layer: Layer) -> None:
        for key, value in layer.values.items():
            # Program rows add up; any other list replaces the one beneath it.
            self._set(layer, key, [*self.values.get(key, ()), *value] if key == ("programs",) else value)

    def tighten(self, layer: Layer) -> None:
        from guardhook.policy.tightening import tightenings

        for key, change in tightenings(policy_of(self.values), layer):
            if change:
                self._set(layer, *change)
            elif layer.values[key] != self.values.get(key):
                self.refused.append((layer.source, key))
        self.check_tasks()

    def check_tasks(self) -> None:
        defined = list(dict.fromkeys(key[1] for key in self.values if key[0] == "tasks" and len(key) > 1))
        for key, names in (
            (("task",), [self.values.get(("task",))]),
            (("extra_tasks",), self.values.get(("extra_tasks",), ())),
        ):
            for name in names:
                if name and name not in defined:
                    raise unknown_name(self.sources[key], key, "task profile", name, defined)

    def _set(self, layer: Layer, key: Key, value: Any) -> None:
        self.values[key] = value
        self.sources[key] = layer.source


def _user_layer(path: str, content: bytes) -> Layer:
    layer = parse_layer(path, content)
    if folder := layer.values.get(_STATE):
        # A hook runs wherever the agent happens to be, so a relative folder is taken from the file that names it.
        layer.values[_STATE] = os.path.join(os.path.dirname(os.path.abspath(path)), os.path.expanduser(folder))
    return layer


def _trusted_layer(file: ProjectFile) -> Layer:
    layer = parse_layer(file.path, file.content)
    if _STATE in layer.values:  # `cd` would move a session to another store, where it has no exposure
        raise ConfigError(f"{file.path}: a project cannot set session.dir. Move that key to your own config.")
    return layer


def _with_its_preset(layer: Layer) -> Layer:
    """In an untrusted file a preset stands for its values, each of which must tighten by itself."""
    own = dict(layer.values)
    preset = own.pop(("preset",), None)
    return Layer(layer.source, preset_layer(preset).values | own) if preset else layer
