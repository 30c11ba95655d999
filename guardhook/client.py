"""The hook's first millisecond: read the event, offer it to the warm worker, print the answer.

Only built-in modules are imported, since `os`, `socket` or `json` would cost more than all the rest. A conversation
is one connection: the client sends a marshalled message and closes its side; the worker sends the id of the process
that took it, and later the marshalled answer. Anything less means that the hook decides by itself.
"""

import marshal
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from _socket import socket
    from collections.abc import Callable
    from typing import NoReturn

    # Options, environment, the event's id, when the hook started, and the event: all of it, or the first part.
    Request = tuple[dict[str, str], dict[bytes, bytes], str, float, bytes]
    Answer = tuple[bytes, bytes, int]  # standard output, standard error, exit status
elif sys.platform == "win32":
    import os
else:
    import posix as os

OFFERED_BYTES = 16 * 1024 * 1024
PID_BYTES = 4
PICKUP_SECONDS = 0.3  # a worker that has not taken the event by then is busy or hung
ANSWER_SECONDS = 7.0  # longer than a wait for a session's lock, and leaves most of the deadline to decide alone
INSTALLATION = (__file__, sys.version)

_OPTIONS = ("--agent", "--home", "--config", "--state-dir")
_SOCKET_PATH_BYTES = 100  # sun_path holds 104 on macOS and 108 on Linux
_PART_BYTES = 64 * 1024
_SIGKILL = 9


class Late(Exception):
    """A worker is there, but did not take the message in time."""


def run(arguments: list[str], alone: "Callable[[Request, bool], Answer]") -> "NoReturn":
    """Answer the event on standard input. `alone` decides without a worker, and is told whether one was late."""
    try:
        output, errors, status = _read_and_answer(arguments, alone)
        sys.stdout.buffer.write(output)
        sys.stdout.flush()
    except BaseException as error:
        # Exit status 2 is the only failure that every agent treats as a refusal.
        cause = error if isinstance(error, ImportError) else type(error).__name__
        errors, status = f"guardhook could not run ({cause}). Run `guardhook doctor`, or reinstall it.\n".encode(), 2
    try:
        if errors:
            os.write(2, errors)
    finally:
        os._exit(status)  # an orderly shutdown takes longer than the decision did


def options_in(arguments: list[str]) -> dict[str, str] | None:
    options = dict(zip(arguments[::2], arguments[1::2], strict=False))
    return options if len(arguments) == 2 * len(options) and options.keys() <= {*_OPTIONS} else None


def _read_and_answer(arguments: list[str], alone: "Callable[[Request, bool], Answer]") -> "Answer":
    options = options_in(arguments)
    if options is None:
        return b"", b"guardhook's hook line is damaged. Run `guardhook install` again.\n", 2
    environ: dict[bytes, bytes] = {} if sys.platform == "win32" else os.environ  # type: ignore[assignment]
    request = (
        options,
        environ,
        os.urandom(12).hex(),
        time.monotonic(),
        read_up_to(OFFERED_BYTES, lambda size: os.read(0, size)),
    )
    return answer(request, alone)


def answer(request: "Request", alone: "Callable[[Request, bool], Answer]") -> "Answer":
    options, data = request[0], request[-1]
    reply, late = None, False
    if is_portable(options) and len(data) < OFFERED_BYTES:
        try:
            reply = converse(options["--state-dir"], request)
        except Late:
            late = True
    return reply if isinstance(reply, tuple) else alone(request, late)


def read_up_to(limit: int, read: "Callable[[int], bytes]") -> bytes:
    """To the end, or to `limit` bytes. One large buffer would cost more to clear than a usual event does to read."""
    parts = []
    while limit and (part := read(min(limit, _PART_BYTES))):
        parts.append(part)
        limit -= len(part)
    return b"".join(parts)


def is_portable(options: dict[str, str]) -> bool:
    """Whether the options mean the same to a worker, which has neither this folder nor this environment."""
    return options.get("--config", "").startswith("/") and options.get("--state-dir", "").startswith("/")


def converse(state: str, message: "Request | str") -> object:
    """The worker's reply to a message, or None. Raises Late."""
    link = connect(state)
    if link is None:
        return None
    worker = 0
    try:
        link.sendall(marshal.dumps((INSTALLATION, os.getpid(), message)))
        link.shutdown(1)
        worker = int.from_bytes(link.recv(PID_BYTES), "big")
        link.settimeout(ANSWER_SECONDS)
        return marshal.loads(read_up_to(sys.maxsize, link.recv))
    except TimeoutError:
        if not worker:
            raise Late from None
        # It still has this connection open, so the id is still its own. Ending it frees the session's lock.
        try:  # noqa: SIM105
            os.kill(worker, _SIGKILL)
        except OSError:
            pass
    except (OSError, EOFError, ValueError, TypeError):
        pass
    finally:
        link.close()
    return None


def connect(state: str) -> "socket | None":
    """A connection to this user's worker, or None. Raises Late."""
    if sys.platform == "win32":
        return None
    try:
        folder, name = address(state)
        if not is_private(folder):
            return None
        import _socket

        link = _socket.socket(_socket.AF_UNIX)
    except (ImportError, AttributeError, OSError):
        return None
    try:
        link.settimeout(PICKUP_SECONDS)
        reach(link.connect, folder, name)
        if peer_of(link)[1] == os.geteuid():
            return link
    except OSError as error:
        if isinstance(error, BlockingIOError | TimeoutError):  # its queue is full
            link.close()
            raise Late from None
    link.close()
    return None


def address(state: str) -> tuple[str, str]:
    """The socket's folder and name. Machines that share a state folder each have their own worker."""
    return f"{state}/worker", os.uname().nodename.replace("/", "-")[:64] + ".sock"


def is_private(folder: str) -> bool:
    status = os.lstat(folder)
    return status.st_uid == os.geteuid() and not status.st_mode & 0o077


def reach(operation: "Callable[[str], None]", folder: str, name: str) -> None:
    """Bind or connect. A path that is too long for a socket address is reached from inside its folder."""
    path = f"{folder}/{name}"
    if len(path.encode("utf-8", "surrogateescape")) <= _SOCKET_PATH_BYTES:
        return operation(path)
    here = os.open(".", os.O_RDONLY)
    try:
        os.chdir(folder)
        return operation(name)
    finally:
        os.fchdir(here)
        os.close(here)


def peer_of(link: "socket") -> tuple[int, int]:
    """The process and the user at the other end, as the kernel knows them. Only Linux gives the process."""
    import _socket

    linux = sys.platform == "linux"
    # struct ucred, or the struct xucred of LOCAL_PEERCRED on macOS and the BSDs: both have the user second.
    found = link.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12) if linux else link.getsockopt(0, 1, 128)
    return int.from_bytes(found[:4], sys.byteorder) if linux else 0, int.from_bytes(found[4:8], sys.byteorder)
