"""What reading any agent's records has in common: JSON lines, their times, and a session's history."""

import json
import lzma
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from guardhook.errors import UnreadableEvent
from guardhook.events import Call, Event, History, Result

Row = dict[str, Any]


class Transcript(Protocol):
    """What each transcript module provides."""

    def events_in(self, path: Path, session_id: str = "") -> Iterator[Event]:
        """The session's events in order, under `session_id` if one is given."""

    def parent_in(self, path: Path, session_id: str) -> str:
        """The session that this one was forked from, if any."""


def numbered_rows(path: Path, *, strict: bool = False) -> Generator[tuple[int, Row], None, None]:
    """Each line's object. A half-written line is skipped, as the agent itself does when it resumes after a crash.

    If `strict`, only the last line may be half written.
    """
    opener = lzma.open if path.suffix == ".xz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    row = json.loads(line)
                except (ValueError, RecursionError):
                    if line.isspace():
                        continue
                    if number > 1 and line.startswith("{") and (not strict or all(map(str.isspace, lines))):
                        continue
                    row = None
                if not isinstance(row, dict):
                    raise UnreadableEvent(f"{path}, line {number}: expected one JSON object on each line, in UTF-8")
                yield number, row
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise UnreadableEvent(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def first_row(path: Path) -> Row | None:
    with closing(numbered_rows(path)) as rows:
        return next((row for _, row in rows), None)


def time_of(row: Row) -> float | None:
    try:
        return datetime.fromisoformat(row["timestamp"].replace("Z", "+00:00")).timestamp()
    except (KeyError, AttributeError, ValueError):
        return None


def history_from(event: Event, transcript: Transcript) -> History | None:
    path, session_id = Path(event.context.transcript), event.context.session_id
    if not event.context.transcript:
        return History()
    if not path.is_file():
        return None
    return History(transcript.parent_in(path, session_id), _before(event, transcript.events_in(path, session_id)))


def _before(current: Event, events: Iterable[Event]) -> Iterator[Event]:
    """Leaves out the current call, and the calls with no result yet, whose own hooks are still to come."""
    call = current.call if isinstance(current, Result) else current
    current_id = call.id if isinstance(call, Call) else None
    for event in events:
        if isinstance(event, Result):
            if event.call.id != current_id:
                yield event.call
                yield event
        elif not isinstance(event, Call):
            yield event
