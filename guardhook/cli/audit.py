"""Reading decisions across sessions, without opening the sessions that cannot hold one of those wanted."""

import heapq
import math
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from msgspec import Struct

from guardhook.cli.rows import audit_fields, judged
from guardhook.cli.stored import skipping_damage
from guardhook.session.files import Files
from guardhook.session.journal import Entry
from guardhook.session.record import Record
from guardhook.session.store import Store

_CLOCK_SLACK_SECONDS = 0.05  # a file's stamp comes from a coarser clock than an entry's time


class Filter(Struct, frozen=True):
    session: str = ""
    verdicts: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    since: float = -math.inf
    until: float = math.inf

    def accepts(self, entry: Entry) -> bool:
        decision = entry.decision
        if decision is None or not self.since <= entry.time <= self.until:
            return False
        if self.verdicts and judged(decision).value not in self.verdicts:
            return False
        return not self.rules or any(fnmatchcase(f.rule, rule) for f in decision.findings for rule in self.rules)


class Line(Struct, frozen=True, order=True):
    time: float
    name: str
    step: int
    entry: Entry
    fields: dict[str, Any]


def changed_sessions(store: Store, only: str = "") -> Iterator[tuple[str, float]]:
    """Newest first, each with a time that none of its entries is later than."""
    if store.folder is None:
        return
    files = Files(store.folder)
    for name in [only] if only else store.recent():
        try:
            yield name, files.path(name).stat().st_mtime + _CLOCK_SLACK_SECONDS
        except FileNotFoundError:  # pruned just now
            continue


class Audit:
    def __init__(self, store: Store, wanted: Filter) -> None:
        self._store = store
        self._wanted = wanted
        self._read_up_to: dict[str, int] = {}
        self._opened = self._polled = time.time()

    def latest(self, limit: int) -> list[Line]:
        """Oldest first. A limit of 0 is none."""
        kept: list[Line] = []

        def floor() -> float:
            return kept[0].time if limit and len(kept) == limit else self._wanted.since

        for name, changed in changed_sessions(self._store, self._wanted.session):
            if changed < floor():
                break
            with skipping_damage(), self._store.view(name) as record:
                self._read_up_to[name] = record.summary.steps
                for entry in _backwards(record):
                    if entry.time < floor():
                        break
                    if self._wanted.accepts(entry):
                        keep = heapq.heappushpop if limit and len(kept) == limit else heapq.heappush
                        keep(kept, _line(name, record, entry))
        return sorted(kept)

    def news(self) -> list[Line]:
        """What was decided since the last look."""
        # A hook stamps its entry before it commits it, and some file systems keep whole seconds.
        floor, self._polled = self._polled - 2, time.time()
        lines: list[Line] = []
        for name, changed in changed_sessions(self._store, self._wanted.session):
            if changed < floor:
                break
            with skipping_damage(), self._store.view(name) as record:
                known = name in self._read_up_to
                for entry in record.entries(after=self._read_up_to.get(name, 0)):
                    self._read_up_to[name] = entry.step
                    if self._wanted.accepts(entry) and (known or entry.time >= self._opened):
                        lines.append(_line(name, record, entry))
        return sorted(lines)


def _backwards(record: Record) -> Iterator[Entry]:
    return filter(None, map(record.entry, range(record.summary.steps, 0, -1)))


def _line(name: str, record: Record, entry: Entry) -> Line:
    return Line(entry.time, name, entry.step, entry, audit_fields(record, entry))
