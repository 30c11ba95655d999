"""Turns a tool's name and arguments, in Claude Code's spelling, into a request."""

import json
import os
from collections.abc import Callable
from functools import cache

import msgspec
import tomli

from guardhook.agents import Payload
from guardhook.agents.fields import list_at, text_at
from guardhook.errors import UnreadableEvent
from guardhook.events import (
    Call,
    Context,
    Delegate,
    Edit,
    EditFiles,
    Fetch,
    Inert,
    Question,
    ReadFiles,
    Request,
    Search,
    Service,
    Shell,
    TaskOutput,
)


class Tool(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A row of tools.toml."""

    kind: str = "service"
    takes: str = ""
    optional: bool = False
    reads: tuple[str, ...] | None = None
    reports: bool = True


class UnusableArguments(UnreadableEvent):
    """A built-in tool was given arguments that it does not accept. `call` stands for it in a recording."""

    def __init__(self, message: str, call: Call) -> None:
        super().__init__(message)
        self.call = call


UNKNOWN = Tool()


def load_table(name: str) -> Payload:
    with open(os.path.join(os.path.dirname(__file__), name), "rb") as table:
        return tomli.load(table)


@cache
def built_in_tools() -> dict[str, Tool]:
    return msgspec.convert(load_table("tools.toml"), dict[str, Tool])


def request_of(tool: str, arguments: Payload) -> Request:
    """A tool that only shares a built-in's name, and lacks its operand, is a service like any other."""
    row = built_in_tools().get(tool, UNKNOWN)
    if row.kind == "service" or _lacks_operand(row, arguments):
        return _service(tool, arguments)
    return _KINDS[row.kind](arguments, row.takes)


def call_of(context: Context, call_id: str, tool: str, arguments: Payload, request: Request | None = None) -> Call:
    """An agent's call. Pass `request` for a tool that has no counterpart in Claude Code."""
    call_id = call_id or _derived_id(context, tool, arguments)
    row = built_in_tools().get(tool, UNKNOWN)
    if request is None:
        try:
            if _lacks_operand(row, arguments) and not row.optional:
                raise UnreadableEvent(f"the event has no `{row.takes}`")
            request = request_of(tool, arguments)
        except UnreadableEvent as error:
            raise UnusableArguments(f"{tool}: {error}", Call(context, call_id, tool, arguments, Inert())) from error
    if row.kind == "grep" and isinstance(request, ReadFiles):
        # A file that is named outright is searched whatever the glob says.
        files = (path for path in _folders(arguments) if path not in request.paths and _is_file(context.cwd, path))
        request = ReadFiles((*request.paths, *files))
    in_background = isinstance(request, Shell) and bool(arguments.get("run_in_background"))
    return Call(context, call_id, tool, arguments, request, row.reports and not in_background)


def _derived_id(context: Context, tool: str, arguments: Payload) -> str:
    from hashlib import blake2b  # most agents give an id, and the import is slow

    described = json.dumps([context.session_id, tool, arguments], sort_keys=True)
    return "call_" + blake2b(described.encode(), digest_size=12).hexdigest()


def _lacks_operand(row: Tool, arguments: Payload) -> bool:
    return bool(row.takes) and row.kind not in ("delegate", "question") and arguments.get(row.takes) is None


def _is_file(cwd: str, path: str) -> bool:
    return "\0" not in path and os.path.isfile(os.path.join(cwd, os.path.expanduser(path)))


def _service(tool: str, arguments: Payload) -> Service:
    if tool.startswith("mcp__"):
        server, _, name = tool.removeprefix("mcp__").partition("__")
        return Service(name or server, server)
    named = arguments.get("server")
    return Service(tool, named if isinstance(named, str) and tool in built_in_tools() else "")


def _folders(arguments: Payload) -> tuple[str, ...]:
    """Where a search looks. Other agents can name several places."""
    if isinstance(arguments.get("path"), list):
        return tuple(list_at(arguments, "path", str)) or (".",)
    return (text_at(arguments, "path", "") or ".",)


def _grep(arguments: Payload, _: str) -> Request:
    folders = _folders(arguments)
    glob = text_at(arguments, "glob", "") or text_at(arguments, "include", "")
    globs = glob.split() if "{" in glob else glob.replace(",", " ").split()
    joined = tuple(f"{folder.rstrip('/')}/{glob}" for folder in folders for glob in globs if not glob.startswith("!"))
    return ReadFiles(joined or folders)


def _replacement(path: str, change: Payload) -> Edit:
    # An empty `old_string` creates the file.
    return Edit(path, text_at(change, "new_string", ""), text_at(change, "old_string", "") or None)


def _words(value: object) -> str:
    """Messages and questions come as prose or as structures, and only their wording matters."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


_KINDS: dict[str, Callable[[Payload, str], Request]] = {
    "shell": lambda given, key: Shell(text_at(given, key)),
    "powershell": lambda given, key: Shell(text_at(given, key), "powershell"),
    "read": lambda given, key: ReadFiles((text_at(given, key),)),
    "grep": _grep,
    "list": lambda given, _: ReadFiles(_folders(given), names_only=True),
    "write": lambda given, key: EditFiles((Edit(text_at(given, key), text_at(given, "content", "")),)),
    "edit": lambda given, key: EditFiles((_replacement(text_at(given, key), given),)),
    "edits": lambda given, key: EditFiles(
        tuple(_replacement(text_at(given, key), change) for change in list_at(given, "edits", dict))
    ),
    "cell": lambda given, key: EditFiles((Edit(text_at(given, key), text_at(given, "new_source", ""), old=""),)),
    "fetch": lambda given, key: Fetch((text_at(given, key),)),
    "search": lambda given, key: Search(text_at(given, key)),
    "delegate": lambda given, key: Delegate(_words(given.get(key))),
    "question": lambda given, key: Question(_words(given.get(key))),
    "output": lambda *_: TaskOutput(),
    "inert": lambda *_: Inert(),
}
