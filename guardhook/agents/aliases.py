"""Translates another agent's call into Claude Code's names and keys."""

import ntpath
import shlex
from functools import cache

import msgspec

from guardhook.agents import Payload
from guardhook.agents.patches import edits_in
from guardhook.agents.tools import call_of, load_table
from guardhook.events import Call, Context, EditFiles, Inert, Shell


class Alias(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A row of aliases.toml."""

    tool: str
    keys: dict[str, str] = {}
    native: bool = False


@cache
def aliases() -> dict[str, dict[str, Alias]]:
    return msgspec.convert(load_table("aliases.toml"), dict[str, dict[str, Alias]])


def translated_call(context: Context, call_id: str, name: str, arguments: Payload) -> Call:
    alias = aliases()[context.agent].get(name)
    if alias is None:
        return call_of(context, call_id, name, arguments)
    if not alias.tool:
        return call_of(context, call_id, name, arguments, Inert())
    on_windows = bool(ntpath.splitdrive(context.cwd)[0])
    # The agent's own key wins over a stray one that happens to have Claude Code's spelling.
    renamed = {key: value for key, value in arguments.items() if key not in alias.keys}
    renamed |= {alias.keys[key]: value for key, value in arguments.items() if key in alias.keys}
    return call_of(context, call_id, "PowerShell" if alias.native and on_windows else alias.tool, renamed)


def patch_call(context: Context, call_id: str, patch: str) -> Call:
    edits = edits_in(patch)
    paths = [path for edit in edits for path in (edit.moved_from, edit.path) if path]
    return call_of(context, call_id, "Edit", {"file_path": one_or_all(paths), "patch": patch}, EditFiles(edits))


def run_in(folder: object, call: Call) -> Call:
    """A shell call that names its own folder. The context keeps the project's, by which the policy is found."""
    if not (folder and isinstance(folder, str) and isinstance(call.request, Shell)) or folder == call.context.cwd:
        return call
    moved = Shell(f"cd {shlex.quote(folder)}\n{call.request.command}", call.request.dialect)
    return msgspec.structs.replace(call, request=moved)


def one_or_all(values: list[str]) -> str | list[str]:
    """Claude Code's argument holds one value; an allow list checks each one of a list."""
    return values[0] if len(values) == 1 else values
