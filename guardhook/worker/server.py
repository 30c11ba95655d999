"""The warm worker. It holds imports, tables and open files, and no state: it may be killed at any moment.

It takes one event at a time. A large one goes to a forked copy, which keeps other sessions moving and gives the memory
back. While an event is slow for any other reason, the other hooks decide by themselves and start a successor.
"""

import gc
import marshal
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from guardhook import client, hook, limits
from guardhook.events import Call
from guardhook.session.store import Store
from guardhook.worker.control import STATUS, STOP
from guardhook.worker.health import Code, resident_bytes
from guardhook.worker.warming import warm_up
from guardhook.worker.wire import answer_of, invocation_of

if TYPE_CHECKING:
    from guardhook.client import Answer, Request

_FORKED_BYTES = 2 * 1024 * 1024
_CHECK_SECONDS = 1.0


def serve(state: str, descriptor: int, inode: int) -> NoReturn:
    """Serve on the socket that the starting hook bound, which is ours for as long as its name has this inode."""
    try:
        Worker(state, socket.socket(fileno=descriptor), inode).run()
    finally:
        os._exit(0)  # closing a database could touch a folder that someone is removing


class Worker:
    def __init__(self, state: str, listener: socket.socket, inode: int) -> None:
        self._listener = listener
        self._address = os.path.join(*client.address(state))
        self._inode = inode
        self._store = Store(Path(state))
        self._code = Code()
        self._copies: set[int] = set()
        self._retired = False

    def run(self) -> None:
        # An alarm ends the process even inside a C library, should the hook that would end it be gone.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        warm_up()
        gc.freeze()
        self._listener.settimeout(_CHECK_SECONDS)
        used = checked = time.monotonic()
        while not self._retired:
            signal.alarm(limits.AGENT_TIMEOUT_SECONDS)
            with suppress(OSError, EOFError, ValueError, TypeError):  # nobody came, or a hook gave up half way
                link, _ = self._listener.accept()
                used = time.monotonic()
                with link:
                    self._take(link)
            if (now := time.monotonic()) - checked >= _CHECK_SECONDS:
                checked = now
                if now - used > limits.WORKER_IDLE_SECONDS or not self._is_fit():
                    self._retire()

    def _is_fit(self) -> bool:
        self._copies = {pid for pid in self._copies if not os.waitpid(pid, os.WNOHANG)[0]}
        try:
            owns_socket = os.stat(self._address).st_ino == self._inode
        except OSError:
            return False
        return owns_socket and not self._code.changed() and resident_bytes() < limits.WORKER_BYTES

    def _retire(self) -> None:
        """Stop listening before the current hook hears anything, so that it starts a successor."""
        self._retired = True
        self._listener.close()

    def _take(self, link: socket.socket) -> None:
        pid, user = client.peer_of(link)
        if user != os.geteuid():
            return None
        if self._code.replaced():
            return self._retire()
        link.settimeout(_CHECK_SECONDS)
        message = client.read_up_to(_FORKED_BYTES, link.recv)
        if len(message) < _FORKED_BYTES:
            return self._converse(link, pid, message)
        self._store.close()  # a database connection must not cross a fork
        if copy := os.fork():
            return self._copies.add(copy)
        try:
            self._listener.close()
            signal.alarm(limits.AGENT_TIMEOUT_SECONDS)
            self._converse(link, pid, message + client.read_up_to(sys.maxsize, link.recv))
            link.shutdown(socket.SHUT_RDWR)  # the hook need not wait while this process is torn down
        finally:
            os._exit(0)

    def _converse(self, link: socket.socket, pid: int, message: bytes) -> None:
        installation, claimed_pid, request = marshal.loads(message)
        del message
        if pid and pid != claimed_pid:
            return  # from another process namespace, which has its own view of the disk too
        if request == STOP or (request != STATUS and installation != client.INSTALLATION):
            self._retire()
            if request != STOP:
                return
        # This fails if the hook has stopped waiting, which leaves the event to it.
        link.sendall(os.getpid().to_bytes(client.PID_BYTES, "big"))
        if reply := os.getpid() if request in (STATUS, STOP) else self._answer(request):
            link.sendall(marshal.dumps(reply))

    def _answer(self, request: "Request") -> "Answer | None":
        try:
            case = hook.prepare(invocation_of(request))
            if not case.policy.hook.worker:
                self._retire()
                return None
            if case.policy.intent.command and isinstance(case.event, Call):
                return None  # the check takes seconds, and its command needs the hook's own environment
            return answer_of(hook.judge(case, self._store))
        except Exception:
            return None  # the hook meets the same failure and words it
