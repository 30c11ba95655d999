"""The store's folder: locks, open connections, the key, and what to do when any of them fails."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from guardhook import limits
from guardhook.errors import StoreError
from guardhook.session import database

_KEPT_OPEN = 8
_KEY_BYTES = 32
_POLL_SECONDS = 0.002


class Files:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index_path = folder / "index.db"
        self._key_path = folder / "key"
        self._sessions = folder / "sessions"
        self._open: dict[Path, tuple[int, sqlite3.Connection]] = {}
        self._locks: dict[str, FileLock] = {}

    def path(self, name: str) -> Path:
        return self._sessions / f"{name}.db"

    def names(self) -> list[str]:
        with suppress(FileNotFoundError):
            return [name[:-3] for name in os.listdir(self._sessions) if name.endswith(".db")]
        return []

    def newest_first(self) -> list[str]:
        times = {}
        for name in self.names():
            with suppress(FileNotFoundError):
                times[name] = os.stat(f"{self._sessions}/{name}.db").st_mtime_ns
        return sorted(times, key=times.__getitem__, reverse=True)

    def key(self) -> bytes:
        """A lost key is replaced. Each session notices that by itself, since its fingerprints no longer match."""
        if len(key := self._stored_key()) == _KEY_BYTES:
            return key
        with self._locked("store.lock"):
            if len(key := self._stored_key()) != _KEY_BYTES:
                if key:
                    database.set_aside(self._key_path)
                draft = self.folder / "key.draft"
                draft.touch(0o600)
                draft.write_bytes(key := os.urandom(_KEY_BYTES))
                draft.replace(self._key_path)
            return key

    def _stored_key(self) -> bytes:
        with suppress(FileNotFoundError), open(self._key_path, "rb", buffering=0) as file:
            return file.read()
        return b""

    def index(self) -> sqlite3.Connection:
        with suppress(FileNotFoundError):
            return self._connection(self.index_path)
        with self._locked("store.lock"):
            if not self.index_path.exists():
                database.create(self.index_path)
        return self._connection(self.index_path)

    @contextmanager
    def session(self, name: str, recording: str) -> Iterator[tuple[sqlite3.Connection, str]]:
        """The locked file of a session, and what is known to be missing from it."""
        path = self.path(name)
        busy, missed = f"{self._sessions}/{name}.busy", f"{self._sessions}/{name}.missed"
        try:
            with self._locked(f"sessions/{name}.lock"):
                gap = _read(missed)
                if _read(busy) not in (None, recording):
                    gap = gap or "guardhook was stopped while it recorded something that the agent read"
                    _write(missed, gap)
                if recording:
                    _write(busy, recording)
                try:
                    yield self._session_connection(path), _gap_text(gap)
                except (sqlite3.Error, msgspec.DecodeError) as error:
                    if isinstance(error, sqlite3.Error) and not database.is_damage(error):
                        raise
                    raise self._set_aside(path, missed) from error
                for marker in [missed] * (gap is not None) + [busy] * bool(recording or gap is not None):
                    with suppress(FileNotFoundError):
                        os.unlink(marker)
        except (OSError, sqlite3.Error) as error:
            if recording:
                with suppress(OSError):
                    _write(missed, "")
            raise StoreError(self._advice(error)) from error

    @contextmanager
    def reading(self, name: str) -> Iterator[sqlite3.Connection]:
        path = self.path(name)
        try:
            yield self._connection(path)
        except BrokenPipeError:
            raise
        except (FileNotFoundError, PermissionError, sqlite3.Error, msgspec.DecodeError) as error:
            raise StoreError(f"{path} cannot be read: {error}. `guardhook sessions` lists the others.") from error

    def _session_connection(self, path: Path) -> sqlite3.Connection:
        with suppress(FileNotFoundError):
            return self._connection(path)
        database.create(path)
        return self._connection(path)

    def _connection(self, path: Path) -> sqlite3.Connection:
        """Reuse an open connection as long as the name still stands for the same file."""
        inode = os.stat(path).st_ino
        known, connection = self._open.pop(path, (None, None))
        if connection is None or known != inode:
            if connection:
                connection.close()
            connection = database.connect(path, limits.LOCK_SECONDS)
        self._open[path] = inode, connection
        if len(self._open) > _KEPT_OPEN:
            self._open.pop(next(iter(self._open)))  # it closes when its last user is done
        database.check_format(connection, path)
        return connection

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        if not os.path.isdir(self._sessions):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self._sessions.mkdir(0o700, exist_ok=True)
        if name not in self._locks:
            if len(self._locks) > _KEPT_OPEN:
                self._locks.clear()
            self._locks[name] = FileLock(self.folder / name, mode=0o600, thread_local=False)
        with self._locks[name].acquire(limits.LOCK_SECONDS, _POLL_SECONDS):
            yield

    def _set_aside(self, path: Path, missed: str) -> StoreError:
        """Either file may be the damaged one. If the index is sound, it is the session's."""
        self.close()
        try:
            sound = not self.index_path.exists() or self.index().execute("PRAGMA quick_check").fetchone() == ("ok",)
        except sqlite3.DatabaseError:
            sound = False
        self.close()
        _write(missed, "a file of the store was damaged")
        kept = database.set_aside(path if sound else self.index_path)
        return StoreError(
            f"a file of the store was damaged and is kept as {kept}. "
            "Calls that reach out will ask for the rest of this session; a new session starts clean."
        )

    def _advice(self, error: Exception) -> str:
        if isinstance(error, Timeout):
            return (
                f"another process has held the lock {error.lock_file} for {limits.LOCK_SECONDS:g} seconds. "
                "End that process, or start a new session."
            )
        cause = error.strerror if isinstance(error, OSError) else error
        return f"the store in {self.folder} cannot be written: {cause}. Free some space or fix its permissions."

    def remove_older_than(self, cutoff: float) -> None:
        for name in self.names():
            path = self.path(name)
            with suppress(OSError):
                if path.stat().st_mtime >= cutoff:
                    continue
                with self._locked(f"sessions/{name}.lock"):
                    if path.stat().st_mtime < cutoff:
                        for suffix in (".db", ".db-journal", ".busy", ".missed", ".lock"):
                            (self._sessions / (name + suffix)).unlink(missing_ok=True)

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1][1].close()


def _gap_text(gap: str | None) -> str:
    """On a full disk a marker can be made but not filled."""
    return "" if gap is None else gap or "something that the agent read could not be recorded"


def _read(marker: str) -> str | None:
    if not os.access(marker, os.F_OK):
        return None
    return Path(marker).read_text("utf-8", "replace")


def _write(marker: str, text: str) -> None:
    descriptor = os.open(marker, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    try:
        os.write(descriptor, text.encode())
    finally:
        os.close(descriptor)
