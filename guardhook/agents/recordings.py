"""Reads what was recorded of a session, whichever agent ran it: a file of hook events, or a transcript."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from guardhook.agents import agent_named
from guardhook.agents.claude import guest_of
from guardhook.agents.tools import UnusableArguments
from guardhook.agents.transcripts import Row, Transcript, first_row, numbered_rows
from guardhook.errors import UnreadableEvent
from guardhook.events import Event

_SUFFIXES = (".jsonl", ".ndjson", ".jsonl.xz", ".ndjson.xz")


def read_recording(path: Path) -> Iterator[Event]:
    path = Path(path)
    first = first_row(path)
    if first is None:
        return
    if _is_hook_event(first):
        yield from _hook_events(path)
    elif "type" in first:
        transcript: Transcript = import_module(
            f"guardhook.agents.{'codex' if 'payload' in first else 'claude'}_transcript"
        )
        yield from transcript.events_in(path)
    else:
        raise UnreadableEvent(f"{path} holds neither hook events nor a Claude Code or Codex transcript")


def recordings_in(folder: Path) -> list[Path]:
    """The recordings under a folder, oldest first. A subagent's transcript is read with its session's."""
    files = [path for path in Path(folder).rglob("*") if path.name.endswith(_SUFFIXES) and path.is_file()]
    recordings = [path for path in files if not _belongs_to_a_session(path) and _may_be_a_recording(path)]
    return sorted(recordings, key=lambda path: (path.stat().st_mtime, path))


def _belongs_to_a_session(path: Path) -> bool:
    if path.name.startswith("rollout-"):
        from guardhook.agents.codex_transcript import is_read_with_its_parent

        with suppress(UnreadableEvent):
            return is_read_with_its_parent(path)
    return any(folder.name == "subagents" and Path(f"{folder.parent}.jsonl").is_file() for folder in path.parents)


def _may_be_a_recording(path: Path) -> bool:
    try:
        first = first_row(path)
    except UnreadableEvent:
        return True  # reading it will name the fault
    return first is not None and (_is_hook_event(first) or "type" in first)


def _is_hook_event(row: Row) -> bool:
    return "hook_event_name" in row or ("type" not in row and "sessionId" in row and "cwd" in row)


def _agent_of(row: Row) -> str:
    if "hook_event_name" not in row:
        return "copilot"
    if "timestamp" in row and ".gemini" in str(row.get("transcript_path")):
        return "gemini"
    if row["hook_event_name"] in ("BeforeAgent", "BeforeTool", "AfterTool"):
        return "gemini"
    if ("turn_id" in row and "prompt_id" not in row) or "rollout-" in str(row.get("transcript_path")):
        return "codex"
    return guest_of(row) or "claude"


def _hook_events(path: Path) -> Iterator[Event]:
    parsers = {}
    unusable: set[str] = set()
    for number, row in numbered_rows(path, strict=True):
        if row.get("hook_event_name") == "ConfigChange":
            continue  # what the file held at the time was not recorded
        if (name := _agent_of(row)) not in parsers:
            parsers[name] = agent_named(name).parse
        try:
            event = parsers[name](row, {})
        except UnusableArguments as error:
            # The client turns such a call down itself, so it counts as one that does nothing.
            event = None if error.call.id in unusable else error.call
            unusable.add(error.call.id)
        except UnreadableEvent as error:
            raise UnreadableEvent(f"{path}, line {number}: {error}") from error
        if event is not None:
            yield event
