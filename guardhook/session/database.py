"""The one SQLite layout that every file of the store has."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

from guardhook.errors import StoreError

FORMAT = 1

_SCHEMA = f"""
CREATE TABLE facts (space TEXT, key BLOB, value BLOB, PRIMARY KEY (space, key)) WITHOUT ROWID;
CREATE TABLE journal (space TEXT, step INTEGER, entry BLOB, PRIMARY KEY (space, step));
PRAGMA user_version = {FORMAT};
"""
# A rollback journal, unlike WAL, works on a volume that replicas share. It survives a killed process without a sync;
# what a power cut may do is found as damage.
_SETTINGS = "PRAGMA synchronous = OFF; PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = 65536;"
_BATCH = 500
_WRONG_LAYOUT = ("no such table", "no such column", "unsupported file format")


def temporary() -> sqlite3.Connection:
    """A private database that ends with the process. SQLite keeps the memory that it takes bounded."""
    connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    connection.executescript("PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -2048;" + _SCHEMA)
    return connection


def create(path: Path) -> None:
    """The file appears whole or not at all, so that an empty one is always damage."""
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.draft")
    draft.touch(0o600)
    try:
        connection = sqlite3.connect(draft, isolation_level=None)
        try:
            connection.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; BEGIN; {_SCHEMA} COMMIT;")
        finally:
            connection.close()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def connect(path: Path, timeout: float) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)
    try:
        check_format(connection, path)  # first, as the settings could change a newer version's file
        connection.executescript(_SETTINGS)
    except (sqlite3.Error, StoreError):
        connection.close()
        raise
    return connection


def check_format(connection: sqlite3.Connection, path: Path) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise StoreError(
            f"{path} has store format {version}, from a newer guardhook; this one reads format {FORMAT}. "
            "Upgrade guardhook, then run `guardhook install` again."
        )
    if version < 1:
        raise sqlite3.DatabaseError("file is not a guardhook database")


def is_damage(error: sqlite3.Error) -> bool:
    """SQLite reports a corrupt file as a plain DatabaseError, and a full disk or a busy file as a subclass."""
    return type(error) in (sqlite3.DatabaseError, sqlite3.IntegrityError) or str(error).startswith(_WRONG_LAYOUT)


def is_busy(error: sqlite3.Error) -> bool:
    return "is locked" in str(error)


def is_sound(path: Path, timeout: float) -> bool:
    """For a file whose values are all JSON, as the index's are."""
    try:
        with closing(connect(path, timeout)) as connection:
            unreadable = "SELECT 1 FROM facts WHERE NOT json_valid(CAST(value AS TEXT))"
            checked = connection.execute("PRAGMA quick_check").fetchone() == ("ok",)
            return checked and not connection.execute(unreadable).fetchone()
    except sqlite3.Error as error:
        if is_damage(error):
            return False
        raise


def shred(connection: sqlite3.Connection) -> None:
    """Leave no earlier form of any row behind, in a free page or in the rollback journal."""
    with suppress(sqlite3.OperationalError):  # the change is committed, and the event must not fail for this
        connection.executescript(f"VACUUM; PRAGMA journal_mode = DELETE; {_SETTINGS}")


def set_aside(path: Path) -> Path:
    kept = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
    path.replace(kept)
    os.utime(kept)  # it is kept for a whole ttl from now
    path.with_name(path.name + "-journal").unlink(missing_ok=True)
    return kept


def _bytes(key: str) -> bytes:
    return key.encode("utf-8", "surrogatepass")


def _text(key: bytes) -> str:
    return key.decode("utf-8", "surrogatepass")


class Table:
    """Keys and values in one named space of a database."""

    __slots__ = ("_connection", "_space")

    def __init__(self, connection: sqlite3.Connection, space: str) -> None:
        self._connection = connection
        self._space = space

    def get(self, key: str) -> bytes | None:
        query = "SELECT value FROM facts WHERE space = ? AND key = ?"
        row = self._connection.execute(query, (self._space, _bytes(key))).fetchone()
        return row[0] if row else None

    def get_many(self, keys: Iterable[str]) -> dict[str, bytes]:
        wanted = [_bytes(key) for key in keys]
        found = {}
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            query = f"SELECT key, value FROM facts WHERE space = ? AND key IN (?{',?' * (len(batch) - 1)})"
            for key, value in self._connection.execute(query, (self._space, *batch)):
                found[_text(key)] = value
        return found

    def put(self, key: str, value: bytes) -> None:
        self._connection.execute("REPLACE INTO facts VALUES (?, ?, ?)", (self._space, _bytes(key), value))

    def put_many(self, rows: Mapping[str, bytes]) -> None:
        self._write("REPLACE", rows)

    def put_new(self, rows: Mapping[str, bytes]) -> None:
        """Keys that are already there keep their value."""
        self._write("INSERT OR IGNORE", rows)

    def _write(self, verb: str, rows: Mapping[str, bytes]) -> None:
        if rows:
            values = ((self._space, _bytes(key), value) for key, value in rows.items())
            self._connection.executemany(f"{verb} INTO facts VALUES (?, ?, ?)", values)

    def delete(self, key: str) -> None:
        self._connection.execute("DELETE FROM facts WHERE space = ? AND key = ?", (self._space, _bytes(key)))

    def items(self, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        query = "SELECT key, value FROM facts WHERE space = ? AND key >= ? AND key < ? ORDER BY key"
        start = _bytes(prefix)
        rows = self._connection.execute(query, (self._space, start, start + b"\xff")).fetchall()
        return ((_text(key), value) for key, value in rows)

    def holding(self, part: bytes) -> list[tuple[str, bytes]]:
        """The rows whose value contains these bytes. It reads the whole space, so it is for rare questions."""
        query = "SELECT key, value FROM facts WHERE space = ? AND instr(value, ?)"
        return [(_text(key), value) for key, value in self._connection.execute(query, (self._space, part))]
