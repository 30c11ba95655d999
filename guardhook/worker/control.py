"""Starts, asks after and stops the worker of a state folder."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from guardhook import client

STATUS, STOP = "status", "stop"

_STARTING_SECONDS = 5.0  # a worker this young may be late only because it is still loading
_PROGRAM = (
    "import site, sys; sys.path.append(sys.argv[1]); site.main(); "
    "from guardhook.worker.server import serve; serve(sys.argv[2], *map(int, sys.argv[3:]))"
)


class Status(Struct, frozen=True):
    running: bool
    text: str  # for a person
    pid: int = 0


def status(state: Path) -> Status:
    try:
        pid = client.converse(os.path.abspath(state), STATUS)
    except client.Late:
        return Status(False, "not answering; hooks decide by themselves, and the next one replaces it")
    if isinstance(pid, int):
        return Status(True, f"running as process {pid}", pid)
    return Status(False, "not running; hooks start it when they need it")


def stop(state: Path) -> bool:
    """Whether there was a worker to stop."""
    if sys.platform == "win32":
        return False
    try:
        stopped = client.converse(os.path.abspath(state), STOP) is not None
    except client.Late:
        stopped = True  # it leaves as soon as it sees that its socket is gone
    with suppress(OSError):
        os.unlink(os.path.join(*client.address(os.path.abspath(state))))
    return stopped


def ensure_worker(state: Path, late: bool) -> None:
    """Start a worker unless one listens. One that was `late` is replaced, and leaves when it has finished.

    Every file is made here, before the hook exits: whoever removes the state folder next does not race the worker.
    """
    if sys.platform == "win32" or not (late or _is_absent(state)):
        return
    from filelock import FileLock

    folder, name = client.address(str(state))
    with suppress(OSError, ImportError, AttributeError, NotImplementedError):  # no sockets here, or another starter
        Path(folder).mkdir(0o700, exist_ok=True)
        if not client.is_private(folder):
            return
        with FileLock(f"{folder}/{name}.lock", timeout=0, mode=0o600):
            if _is_absent(state) or (
                late and abs(time.time() - os.stat(f"{folder}/{name}").st_mtime) > _STARTING_SECONDS
            ):
                _start(state, folder, name)


def _is_absent(state: Path) -> bool:
    try:
        link = client.connect(str(state))
    except client.Late:
        return False
    if link:
        link.close()
    return link is None


def _start(state: Path, folder: str, name: str) -> None:
    import socket
    import subprocess

    path = Path(folder, name)
    with socket.socket(socket.AF_UNIX) as listener:
        path.unlink(missing_ok=True)
        client.reach(listener.bind, folder, name)
        listener.listen(socket.SOMAXCONN)
        arguments = Path(client.__file__).parents[1], state, listener.fileno(), path.stat().st_ino
        subprocess.Popen(
            [sys.executable, "-I", "-S", "-X", "utf8", "-c", _PROGRAM, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
            cwd="/",
            env={},
        )
