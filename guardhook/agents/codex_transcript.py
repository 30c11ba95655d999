"""Reads a Codex rollout file, with its subagents, as the events that the hook would have been sent.

A call that the model makes directly has rows of its own. One made from JavaScript shows only as a completed item.
"""

import heapq
import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from guardhook.agents.aliases import one_or_all, run_in
from guardhook.agents.codex import codex_call
from guardhook.agents.fields import list_at, object_at, text_at
from guardhook.agents.patches import changed
from guardhook.agents.prompts import prompt_of
from guardhook.agents.responses import plain_text
from guardhook.agents.tools import UnusableArguments, call_of
from guardhook.agents.transcripts import Row, first_row, numbered_rows, time_of
from guardhook.errors import UnreadableEvent
from guardhook.events import Call, Context, Edit, EditFiles, Event, Result

_REFUSALS = ("Command blocked by PreToolUse hook", "Tool call blocked by PreToolUse hook", "exec command rejected")


def events_in(path: Path, session_id: str = "") -> Iterator[Event]:
    subagents = [list(events_in(file, session_id)) for file in _subagent_files(path)]
    yield from heapq.merge(_events(path, session_id), *subagents, key=lambda event: event.context.time or 0.0)


def parent_in(path: Path, session_id: str) -> str:
    return text_at(_opening(path), "forked_from_id", "")


def is_read_with_its_parent(path: Path) -> bool:
    parent = _opening(path).get("parent_thread_id")
    return isinstance(parent, str) and any(_files_of(parent, path))


def _opening(path: Path) -> Row:
    payload = (first_row(path) or {}).get("payload")
    return payload if isinstance(payload, dict) else {}


def _files_of(thread: str, beside: Path) -> Iterator[Path]:
    """Rollouts are filed by day, and a session can outlast one."""
    root = next((folder for folder in beside.parents[:4] if folder.name == "sessions"), beside.parent)
    return (file for file in root.rglob("rollout-*.jsonl") if file.stem.endswith(f"-{thread}"))


def _subagent_files(path: Path) -> Iterator[Path]:
    own = _opening(path).get("id")
    items = (row["payload"].get("item") for _, row in numbered_rows(path) if isinstance(row.get("payload"), dict))
    threads = {str(item["agent_thread_id"]) for item in items if isinstance(item, dict) and "agent_thread_id" in item}
    for thread in sorted(threads - {str(own)}):
        yield from (file for file in _files_of(thread, path) if _opening(file).get("parent_thread_id") == own)


def _events(path: Path, session_id: str) -> Iterator[Event]:
    opening = _opening(path)
    thread = text_at(opening, "id", path.stem)
    subagent = thread if opening.get("parent_thread_id") else ""
    session_id = session_id or text_at(opening, "session_id", thread)
    cwd = ""
    calls: dict[str, Call] = {}
    for number, row in numbered_rows(path):
        if not isinstance(payload := row.get("payload"), dict):
            continue
        try:
            if row.get("type") in ("session_meta", "turn_context"):
                cwd = text_at(payload, "cwd", cwd)
            context = Context(session_id, cwd, "codex", subagent, str(path), can_ask=False, time=time_of(row))
            yield from _row_events(context, payload, calls)
        except UnreadableEvent as error:
            raise UnreadableEvent(f"{path}, line {number}: {error}") from error


def _row_events(context: Context, payload: Row, calls: dict[str, Call]) -> Iterator[Event]:
    kind = payload.get("type")
    if kind == "user_message" and not context.subagent:
        yield prompt_of(context, text_at(payload, "message"))
    elif kind in ("function_call", "custom_tool_call") and (call := _direct_call(context, payload)):
        calls[call.id] = call
        yield call
    elif kind in ("function_call_output", "custom_tool_call_output"):
        if call := calls.pop(text_at(payload, "call_id"), None):
            text = plain_text(payload.get("output"))
            refused = text.startswith(_REFUSALS)
            yield Result(replace(call, context=context), text, failed=refused, refused=refused)
    elif kind == "item_completed":
        item = dict(object_at(payload, "item"))
        if item.get("type") == "UserMessage" and not context.subagent:
            yield prompt_of(context, plain_text(item.get("content")))
        elif result := _completed(context, item):
            if made := calls.pop(result.call.id, None):
                yield Result(replace(made, context=context), result.text)
            else:
                yield result.call
                yield result


def _direct_call(context: Context, payload: Row) -> Call | None:
    name, call_id = text_at(payload, "name"), text_at(payload, "call_id")
    if name == "exec":
        return None  # a script: the calls that it makes are what the hook sees
    try:
        arguments = {"command": payload["input"]} if "input" in payload else json.loads(text_at(payload, "arguments"))
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict) or (name == "write_stdin" and not arguments.get("chars")):
        return None
    if isinstance(arguments.get("command"), list):
        arguments["command"] = _command(list_at(arguments, "command", str))
    if (namespace := text_at(payload, "namespace", "")).startswith("mcp__"):
        name = f"{namespace.rstrip('_')}__{name}"
    try:
        return run_in(arguments.get("workdir"), codex_call(context, call_id, name, arguments))
    except UnusableArguments as error:
        return error.call


def _completed(context: Context, item: Row) -> Result | None:
    kind, call_id = item.get("type"), text_at(item, "id", "")
    if kind == "CommandExecution":
        call = codex_call(context, call_id, "Bash", {"command": _command(list_at(item, "command", str))})
        folder = unquote(text_at(item, "cwd", "").removeprefix("file://"))
        return Result(run_in(folder, call), text_at(item, "aggregated_output", ""))
    if kind == "FileChange":
        changes = object_at(item, "changes")
        edits = EditFiles(tuple(_edit(path, dict(object_at(changes, path))) for path in changes))
        arguments = {"file_path": one_or_all(list(changes))}
        return Result(call_of(context, call_id, "Edit", arguments, edits), text_at(item, "stdout", ""))
    if kind == "McpToolCall":
        tool = f"mcp__{text_at(item, 'server')}__{text_at(item, 'tool')}"
        arguments = item["arguments"] if isinstance(item.get("arguments"), dict) else {}
        return Result(call_of(context, call_id, tool, arguments), plain_text(item.get("result") or item.get("error")))
    return None


def _command(words: list[str]) -> str:
    return words[-1] if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") else shlex.join(words)


def _edit(path: str, change: Row) -> Edit:
    if change.get("type") == "update":
        return changed(path, text_at(change, "unified_diff", "").split("\n"), text_at(change, "move_path", ""))
    return Edit(path, delete=True) if change.get("type") == "delete" else Edit(path, text_at(change, "content", ""))
