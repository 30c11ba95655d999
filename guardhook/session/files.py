"""The store's folder: locks, open connections, the key, and what to do when any of them fails."""

import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from guardhook import limits
from guardhook.errors import StoreError
from guardhook.patterns import lazy_pattern
from guardhook.session import database
from guardhook.session.markers import Markers

_KEPT_OPEN = 8
_KEY_BYTES = 32
_POLL_SECONDS = 0.002
_OWN_FOLDERS = ("sessions", "worker")
_SESSION_SUFFIXES = (".db", ".db-journal", ".busy", ".missed", ".lock")
_LEFTOVER = lazy_pattern(r"(?:key|index\.db|[\w-]+\.db)\.(?:damaged-\d+|(?:\w+\.)?draft)")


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
        path, markers = self.path(name), Markers(self._sessions, name)
        try:
            with self._locked(f"sessions/{name}.lock"):
                gap = markers.begin(recording)
                try:
                    yield self._session_connection(path), gap
                except (sqlite3.Error, msgspec.DecodeError) as error:
                    if isinstance(error, sqlite3.Error) and not database.is_damage(error):
                        raise
                    raise self._set_aside(name) from error
                markers.finish()
        except (OSError, sqlite3.Error, StoreError) as error:
            if recording:
                markers.miss()
            if isinstance(error, StoreError):
                raise
            raise StoreError(self._advice(error)) from error

    @contextmanager
    def reading(self, name: str) -> Iterator[tuple[sqlite3.Connection, str]]:
        path = self.path(name)
        try:
            yield self._connection(path), Markers(self._sessions, name).gap()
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
            self._open.pop(next(iter(self._open)))[1].close()
        database.check_format(connection, path)
        return connection

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        if is_new := not os.path.isdir(self._sessions):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
        self._keep_private()
        if is_new:
            self._sessions.mkdir(0o700, exist_ok=True)
        if name not in self._locks:
            if len(self._locks) > _KEPT_OPEN:
                self._locks.clear()
            self._locks[name] = FileLock(self.folder / name, mode=0o600, thread_local=False)
        with self._locks[name].acquire(limits.LOCK_SECONDS, _POLL_SECONDS):
            yield

    def _keep_private(self) -> None:
        """A folder that has other uses, as /tmp or a home does, is not ours to close."""
        mode = os.stat(self.folder).st_mode
        if os.name != "posix" or not mode & 0o077:
            return
        others = any(entry.is_dir() and entry.name not in _OWN_FOLDERS for entry in self.folder.iterdir())
        if not mode & stat.S_ISVTX and (not others or self.folder.name == "guardhook"):
            with suppress(PermissionError):
                self.folder.chmod(mode & 0o700)
                return
        raise StoreError(
            f"other users can reach the state folder {self.folder}. Close it with `chmod 700`, "
            f"or give guardhook a folder of its own, such as {self.folder / 'guardhook'}."
        )

    def _set_aside(self, name: str) -> StoreError:
        """Either file may be the damaged one. If the index is sound, it is the session's."""
        self.close()
        with self._locked("store.lock"):
            sound = not self.index_path.exists() or database.is_sound(self.index_path, limits.LOCK_SECONDS)
            # Every session relies on the index for what it knows of files.
            for affected in [name] if sound else self.names():
                Markers(self._sessions, affected).miss("a file of the store was damaged")
            kept = database.set_aside(self.path(name) if sound else self.index_path)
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
        if isinstance(error, sqlite3.Error) and database.is_busy(error):
            return f"another process keeps a database in {self.folder} locked. End that process, and try again."
        cause = error.strerror if isinstance(error, OSError) else error
        return f"the store in {self.folder} cannot be written: {cause}. Free some space or fix its permissions."

    def remove_older_than(self, cutoff: float) -> None:
        """Sessions, the markers and locks of sessions that never came to be, and damaged or half-made files."""
        names = set()
        for path in (*self.folder.iterdir(), *self._sessions.iterdir()):
            if _LEFTOVER.fullmatch(path.name):
                with suppress(OSError):
                    if path.stat().st_mtime < cutoff:
                        path.unlink()
            elif path.parent == self._sessions and path.suffix in _SESSION_SUFFIXES:
                names.add(path.stem)
        for name in names:
            with suppress(OSError):
                if self._last_used(name) < cutoff:
                    with self._locked(f"sessions/{name}.lock"):
                        if self._last_used(name) < cutoff:
                            for suffix in _SESSION_SUFFIXES:
                                (self._sessions / (name + suffix)).unlink(missing_ok=True)

    def _last_used(self, name: str) -> float:
        """An event that left only a marker counts too. Taking the lock does not."""
        last = 0.0
        for suffix in (".db", ".busy", ".missed"):
            with suppress(FileNotFoundError):
                last = max(last, os.stat(f"{self._sessions}/{name}{suffix}").st_mtime)
        return last

    def close(self) -> None:
        self._locks.clear()  # neither a lock nor a connection may cross a fork
        while self._open:
            self._open.popitem()[1][1].close()
