"""Finds a project's config files, and keeps the pins of those that the user trusts."""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import msgspec

from guardhook.errors import ConfigError
from guardhook.policy.layers import read_file
from guardhook.policy.locations import PROJECT_FILE, pins_file

_ROOT_VARIABLES = ("CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR")


class ProjectFile(msgspec.Struct, frozen=True):
    path: str
    content: bytes
    trusted: bool = False


def project_files(config: Path, cwd: str, environ: Mapping[str, str]) -> tuple[ProjectFile, ...]:
    """The files in and above both the working folder and the project's root, outermost first.

    A pin counts only for a file that is above both, so neither `cd` nor a variable can borrow another project's trust.
    """
    roots = [environ[name] for name in _ROOT_VARIABLES if environ.get(name)]
    chains = [_candidates(folder) for folder in dict.fromkeys([cwd, *roots])]
    # An agent that names no root starts its hooks there.
    paths = {path for chain in chains for path in chain}.union(() if roots else _candidates(environ.get("PWD", cwd)))
    found = {path: read_file(path) for path in sorted(filter(_exists, paths), key=lambda path: (len(path), path))}
    if not found:
        return ()
    pins = read_pins(config)
    return tuple(
        ProjectFile(path, content, all(path in chain for chain in chains) and is_pinned(pins, path, content))
        for path, content in found.items()
        if content is not None
    )


def read_pins(config: Path) -> dict[str, str]:
    file = pins_file(config)
    try:
        return msgspec.json.decode(read_file(file) or b"{}", type=dict[str, str])
    except msgspec.DecodeError as error:
        raise ConfigError(f"{file} is damaged. Delete it, then run `guardhook trust` in each project.") from error


def is_pinned(pins: Mapping[str, str], path: str, content: bytes) -> bool:
    return bool(pins) and pins.get(_pin_key(path)) == _digest(content)


def set_pin(config: Path, path: str, content: bytes | None) -> None:
    """Trust exactly this content at this path; with None, trust nothing there."""
    pins = read_pins(config)
    pins.pop(_pin_key(path), None)
    if content is not None:
        pins[_pin_key(path)] = _digest(content)
    file = pins_file(config)
    draft = file.with_name(f"{file.name}.{os.getpid()}")
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.touch(mode=0o600)
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(pins)) + b"\n")
        draft.replace(file)
    except OSError as error:
        raise ConfigError(f"{file} cannot be written: {error.strerror}. Check its folder's permissions.") from error


def _candidates(folder: str) -> tuple[str, ...]:
    return _in_and_above(os.path.abspath(folder))


@lru_cache(maxsize=32)
def _in_and_above(folder: str) -> tuple[str, ...]:
    paths, previous = [], ""
    while folder != previous:
        paths.append(os.path.join(folder, PROJECT_FILE))
        folder, previous = os.path.dirname(folder), folder
    return tuple(paths)


def _exists(path: str) -> bool:
    """False too for a folder that cannot be searched or named: the working folder is whatever the event says."""
    try:
        return os.access(path, os.F_OK)
    except ValueError:
        return False


def _pin_key(path: str) -> str:
    """Only the folder is resolved: a link to a trusted file does not make another project trusted."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), PROJECT_FILE)


def _digest(content: bytes) -> str:
    import hashlib

    return hashlib.sha256(content).hexdigest()
