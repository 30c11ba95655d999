"""Checking a call against what the config declares: allow lists, task profiles and confidentiality levels."""

import json
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from urllib.parse import unquote

import msgspec

from guardhook.content.addresses import addresses_in, recipients_in
from guardhook.effects.tools import leaves
from guardhook.engine.scene import Scene
from guardhook.events import Call
from guardhook.policy.lookup import active_tasks, tool_policy
from guardhook.policy.model import AllowLists, TaskPolicy
from guardhook.session.classified import LEVELS, highest_source
from guardhook.session.facts import Breach

_URL = re.compile(r"([a-z][a-z0-9+.-]*://[^/?#\\]*)(.*)", re.IGNORECASE | re.DOTALL)


def breaches_of(scene: Scene, call: Call) -> Iterator[Breach]:
    tool, shown = tool_policy(scene.policy, call.tool), scene.ledger.shown
    name = shown(call.tool, 90)
    table = f"tools.{json.dumps(name)}"
    for key, value in _outside(scene, call, tool.arguments):
        remedy = f"{table}.arguments.{key} = {json.dumps([*tool.arguments[key], value])}"
        yield Breach("argument_not_allowed", f"is not on the allow list of {name}", remedy, operand=f"{key} = {value}")
    if tool.max_confidentiality:
        source = highest_source(scene.session, "\n".join(value for _, value in leaves(call.arguments)))
        if source and LEVELS.index(source[0]) > LEVELS.index(tool.max_confidentiality):
            cause = f"carries {source[0]} content, and takes only {tool.max_confidentiality}"
            remedy = f'{table}.max_confidentiality = "{source[0]}"'
            yield Breach("confidentiality_exceeds_sink", cause, remedy, source[1], operand=name)
    for task, profile in _profiles(scene):
        if not any(fnmatchcase(call.tool, pattern) for pattern in profile.tools):
            remedy = f"tasks.{task}.tools = {json.dumps([*profile.tools, name])}"
            yield Breach("out_of_task", f"is not a tool of the task {task}", remedy, operand=name)
        for pattern, lists in profile.arguments.items():
            for key, value in _outside(scene, call, lists) if fnmatchcase(call.tool, pattern) else ():
                remedy = f"tasks.{task}.arguments.{json.dumps(pattern)}.{key} = {json.dumps([*lists[key], value])}"
                yield Breach(
                    "task_argument_not_allowed", f"is outside the task {task}", remedy, operand=f"{key} = {value}"
                )


def _profiles(scene: Scene) -> Iterator[tuple[str, TaskPolicy]]:
    """Every profile that the session has had, so that changing or dropping one can only narrow."""
    kept = scene.session.state.tasks
    for name, profile in active_tasks(scene.policy).items():
        encoded = msgspec.json.encode(profile)
        kept.setdefault(f"{scene.session.hash(encoded.decode())} {name}", msgspec.Raw(encoded))
    for key, stored in kept.items():
        yield key.partition(" ")[2], msgspec.json.decode(stored, type=TaskPolicy)


def _outside(scene: Scene, call: Call, lists: AllowLists) -> Iterator[tuple[str, str]]:
    for key, patterns in lists.items():
        for keys, value in leaves(call.arguments):
            if f".{key}." not in f".{'.'.join(keys)}.":
                continue
            for one in _one_at_a_time(value, patterns):
                if not any(_allows(pattern, one) for pattern in patterns):
                    yield key, scene.ledger.shown(one, recipient="@" in one)


def _one_at_a_time(value: str, patterns: tuple[str, ...]) -> list[str]:
    if "@" in value and any("@" in pattern for pattern in patterns) and "://" not in value:
        # Whatever has an "@" and is no clean address stays in, and so fails.
        found = recipients_in(value)
        return found if len(addresses_in(" ".join(found))) >= value.count("@") else [*found, ""]
    return [value]


def _allows(pattern: str, value: str) -> bool:
    """A `*` in a URL's host does not reach into its path, and `..` cannot climb out of an allowed folder."""
    wanted, given = _URL.fullmatch(pattern), _URL.fullmatch(value)
    if wanted and given:
        if "@" in given[1] or not fnmatchcase(given[1].lower(), wanted[1].lower()):
            return False
        if not wanted[2] and wanted[1].endswith("*"):
            return True
        pattern, value = wanted[2] or "/", given[2] or "/"
    if "/.." in unquote(value):
        value = posixpath.normpath(unquote(value))
    return fnmatchcase(value, pattern) or ("@" in pattern and fnmatchcase(value, pattern.lower()))
