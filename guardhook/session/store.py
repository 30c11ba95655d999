"""Where sessions are kept: a private folder with a locked file for each, or a database that ends with the process.

key                   the installation's fingerprint key
index.db              file labels, and which session each hold and nested subagent is in
sessions/NAME.db      one session; NAME.lock guards it
sessions/NAME.busy    something that the model read is being recorded; left behind if that process dies
sessions/NAME.missed  something that the model read could not be recorded
"""

import hashlib
import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import msgspec

from guardhook.errors import StoreError
from guardhook.session import database
from guardhook.session.database import Table
from guardhook.session.files import Files
from guardhook.session.labels import Labels
from guardhook.session.record import Record

_PLAIN_NAME = re.compile(r"[A-Za-z0-9][\w-]{0,99}", re.ASCII)
_PRUNE_EVERY_SECONDS = 3600
_LATEST = "latest"


class HoldRef(msgspec.Struct, frozen=True):
    id: str
    session_id: str
    step: int
    time: float = 0.0


def stored_name(session_id: str) -> str:
    """The id itself where that is safe as a file name. A stored name is accepted wherever an id is."""
    if _PLAIN_NAME.fullmatch(session_id):
        return session_id
    return "x" + hashlib.sha256(session_id.encode("utf-8", "surrogatepass")).hexdigest()[:32]


class Store:
    """For one thread at a time. Any number of stores and processes may share a folder."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._files = Files(folder) if folder else None

    @cached_property
    def _memory(self) -> sqlite3.Connection:
        return database.temporary()

    @cached_property
    def _memory_key(self) -> bytes:
        return os.urandom(32)

    @property
    def key(self) -> bytes:
        return self._files.key() if self._files else self._memory_key

    @property
    def labels(self) -> Labels:
        return Labels(self._index("labels"))

    def _index(self, name: str) -> Table:
        return Table(self._files.index() if self._files else self._memory, name)

    @contextmanager
    def open(self, session_id: str, recording: str = "") -> Iterator[Record]:
        """Lock a session and change it in one transaction.

        `recording` is the id of an event that brings content. If it is never committed, the next record has a `gap`.
        """
        name = stored_name(session_id)
        if self._files is None:
            with self._memory:
                self._memory.execute("BEGIN")
                yield Record(self._memory, name, name)
            return
        with self._files.session(name, recording) as (connection, gap):
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                record = Record(connection, "", name)
                record.keep_gap(gap)
                yield record
            if record.scrubbed:
                database.shred(connection)

    @contextmanager
    def view(self, session_id: str) -> Iterator[Record]:
        name = stored_name(session_id)
        if self._files is None:
            yield Record(self._memory, name, name)
        else:
            with self._files.reading(name) as (connection, gap):
                record = Record(connection, "", name)
                record.gap = record.gap or gap
                yield record

    def has(self, session_id: str) -> bool:
        name = stored_name(session_id)
        if self._files:
            return self._files.path(name).exists()
        return Record(self._memory, name, name).summary.steps > 0

    def recent(self) -> Iterator[str]:
        if self._files:
            return iter(self._files.newest_first())
        query = "SELECT space FROM journal GROUP BY space ORDER BY max(rowid) DESC"
        return (name for (name,) in self._memory.execute(query).fetchall())

    def find_session(self, prefix: str) -> list[str]:
        if self.has(prefix):
            return [stored_name(prefix)]
        names = self._files.names() if self._files else self.recent()
        return sorted(name for name in names if name.startswith(prefix))

    def root_of(self, parent: str, subagent: str) -> str:
        """The session of a subagent that names only its parent. That parent has made a call, so it is known by now."""
        with self._explained():
            roots = self._index("subagents")
            root = roots.get(stored_name(parent)) or stored_name(parent).encode()
            roots.put_new({stored_name(subagent): root})
        return root.decode()

    def add_hold(self, hold: HoldRef) -> None:
        encoded = msgspec.json.encode(hold)
        self._index("holds").put_many({hold.id: encoded, _LATEST: encoded})

    def find_hold(self, prefix: str) -> list[HoldRef]:
        if self._files and not self._files.index_path.exists():
            return []
        with self._explained():
            rows = self._index("holds").items(prefix or _LATEST)
            found = [msgspec.json.decode(value, type=HoldRef) for key, value in rows if key != _LATEST or not prefix]
        return sorted(found, key=lambda hold: -hold.time)

    def prune(self, ttl: float) -> None:
        """Forget sessions that saw no event for `ttl` seconds. Does the work at most once an hour."""
        if self._files is None or not self._files.index_path.exists():
            return
        now = time.time()
        with suppress(StoreError, ValueError), self._explained():
            last = self._index("store").get("pruned")
            if last and 0 <= now - float(last) < min(ttl, _PRUNE_EVERY_SECONDS):
                return
            self._index("store").put("pruned", str(now).encode())
            self._files.remove_older_than(now - ttl)
            self.labels.prune(now - ttl)
            holds = self._index("holds")
            for key, value in holds.items():
                if not self.has(msgspec.json.decode(value, type=HoldRef).session_id):
                    holds.delete(key)
            roots = self._index("subagents")
            for key, value in roots.items():
                if not self.has(value.decode()):
                    roots.delete(key)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
            raise StoreError(f"the store in {self.folder} cannot be used: {error}. Run `guardhook doctor`.") from error

    def close(self) -> None:
        if self._files:
            self._files.close()
        elif "_memory" in vars(self):
            self._memory.close()
            del self._memory
