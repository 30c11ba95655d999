"""Small files that say that a session's record is incomplete, for when the record itself cannot say so."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

_STOPPED = "guardhook was stopped while it recorded something that the agent read"
_UNRECORDED = "something that the agent read could not be recorded"
# For when the store's own folder takes no file. They are fixed, as a repository can set the hook's environment.
_SPARE_FOLDERS = ("/var/tmp", "/tmp") if os.name == "posix" else (os.path.expanduser("~"),)


class Markers:
    def __init__(self, sessions: Path, name: str) -> None:
        stem = f"{sessions}/{name}"
        self._busy, self._missed = f"{stem}.busy", f"{stem}.missed"
        digest = hashlib.blake2s(os.fsencode(stem), digest_size=12).hexdigest()
        self._spares = [f"{folder}/guardhook-{digest}.missed" for folder in _SPARE_FOLDERS]
        self._settled: list[str] = []

    def begin(self, recording: str) -> str:
        """Under the session's lock: note the event in hand, and return what was missed before it."""
        if _read(self._busy) not in (None, recording):
            if not self._found():
                _write(self._missed, _STOPPED)
            self._settled.append(self._busy)
        found = self._found()
        self._settled += found
        if recording:
            _write(self._busy, recording)
            self._settled.append(self._busy)
        return self._gap(found)

    def finish(self) -> None:
        """The record now holds the event, and the gap that `begin` gave."""
        for marker in self._settled:
            with suppress(OSError):
                os.unlink(marker)

    def gap(self) -> str:
        """For a reader, which takes no lock and so cannot tell a busy writer from a dead one."""
        return self._gap(self._found())

    def miss(self, what: str = "") -> None:
        """Leave a marker wherever one can be left."""
        with suppress(OSError):
            _write(self._missed, what or _read(self._missed) or "")
        for spare in self._spares:
            if not self._found():
                with suppress(OSError):
                    Path(spare).touch(0o600, exist_ok=False)

    def _found(self) -> list[str]:
        return [marker for marker in (self._missed, *self._spares) if os.access(marker, os.F_OK)]

    def _gap(self, found: list[str]) -> str:
        """On a full disk a marker can be made but not filled. A spare one is never read: others can write there."""
        return (_read(self._missed) or _UNRECORDED) if found else ""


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
