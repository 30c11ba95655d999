"""Reads a Claude Code transcript, with its subagents, as the events that the hook would have been sent."""

import heapq
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from guardhook.agents.claude import reports_refusal, result_of
from guardhook.agents.dialect import failure_of
from guardhook.agents.fields import object_at, text_at
from guardhook.agents.prompts import prompt_of
from guardhook.agents.responses import plain_text
from guardhook.agents.tools import UnusableArguments, call_of
from guardhook.agents.transcripts import Row, numbered_rows, time_of
from guardhook.errors import UnreadableEvent
from guardhook.events import Call, Content, Context, Event

# Rows that the client writes in the person's name, for which no hook runs.
_LOCAL = ("<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>", "[Request interrupted by user")
_SLASH_COMMAND = re.compile(r"<command-(?:name|args)>([^<]*)")


def events_in(path: Path, session_id: str = "") -> Iterator[Event]:
    folder = path.with_name(path.name.partition(".")[0]) / "subagents"
    # A session can have more subagents than a process may have open files, so each is read whole.
    subagents = [list(_events(file, session_id)) for file in sorted(folder.rglob("agent-*.jsonl"))]
    yield from heapq.merge(_events(path, session_id), *subagents, key=lambda event: event.context.time or 0.0)


def parent_in(path: Path, session_id: str) -> str:
    """The last session that rows were copied from: a fork of a fork also holds its grandparent's rows."""
    parent = ""
    for _, row in numbered_rows(path):
        forked = row.get("forkedFrom")
        source = forked.get("sessionId") if isinstance(forked, dict) else row.get("requestSessionId")
        if isinstance(source, str) and source != session_id:
            parent = source
    return parent


def _events(path: Path, session_id: str) -> Iterator[Event]:
    calls: dict[str, Call] = {}
    for number, row in numbered_rows(path):
        if row.get("type") not in ("user", "assistant", "attachment"):
            continue
        try:
            session_id = session_id or text_at(row, "sessionId", path.stem)
            subagent = text_at(row, "agentId", "sidechain") if row.get("isSidechain") else ""
            context = Context(session_id, text_at(row, "cwd", ""), "claude", subagent, str(path), time=time_of(row))
            if row["type"] == "attachment":
                yield from _attached(context, object_at(row, "attachment"))
            elif row["type"] == "assistant":
                yield from _calls(context, row, calls)
            else:
                yield from _results(context, row, calls) if _blocks(row, "tool_result") else _prompt(context, row)
        except UnreadableEvent as error:
            raise UnreadableEvent(f"{path}, line {number}: {error}") from error


def _blocks(row: Row, kind: str) -> list[Row]:
    content = object_at(row, "message").get("content")
    blocks: list[Any] = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def _calls(context: Context, row: Row, calls: dict[str, Call]) -> Iterator[Call]:
    for block in _blocks(row, "tool_use"):
        arguments = block["input"] if isinstance(block.get("input"), dict) else {}
        try:
            call = call_of(context, text_at(block, "id"), text_at(block, "name"), arguments)
        except UnusableArguments as error:
            call = error.call
        if call.id not in calls:
            calls[call.id] = call
            yield call


def _results(context: Context, row: Row, calls: dict[str, Call]) -> Iterator[Event]:
    blocks = _blocks(row, "tool_result")
    for block in blocks:
        if (made := calls.pop(text_at(block, "tool_use_id"), None)) is None:
            continue
        # The result keeps the call's folder, which a `cd` may since have changed, and takes its own time.
        later = Context(
            context.session_id, made.context.cwd, "claude", context.subagent, context.transcript, time=context.time
        )
        call = Call(later, made.id, made.tool, made.arguments, made.request, made.reports)
        if block.get("is_error"):
            error = plain_text(block.get("content"))
            yield failure_of(call, error, refused="toolDenialKind" in row or reports_refusal(error))
        else:
            # Subagents' rows have only the model's view of a result.
            structured = row.get("toolUseResult") if len(blocks) == 1 else None
            yield result_of(call, block.get("content") if structured is None else structured)


def _prompt(context: Context, row: Row) -> Iterator[Event]:
    text = plain_text(row["message"].get("content"))
    origin = row.get("turnOrigin")
    if not text or context.subagent or text.startswith(_LOCAL) or (row.get("isMeta") and origin is None):
        return
    if text.startswith("<command-"):
        text = " ".join(_SLASH_COMMAND.findall(text)).strip()
    yield prompt_of(context, text, typed=origin in (None, "human", "sdk") and not row.get("isCompactSummary"))


def _attached(context: Context, attachment: Any) -> Iterator[Event]:
    if attachment.get("type") == "queued_command":
        typed = attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta")
        yield prompt_of(context, plain_text(attachment.get("prompt")), typed=typed)
    elif attachment.get("type") == "file":
        content = attachment.get("content")
        file = content.get("file") if isinstance(content, dict) else None
        if isinstance(file, dict) and (path := text_at(attachment, "filename", "") or text_at(file, "filePath", "")):
            yield Content(context, plain_text(file.get("content")), path)
