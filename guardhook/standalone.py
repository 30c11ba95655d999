"""The hook with no worker to answer for it: it decides by itself, under a deadline, then starts one for next time.

Most agents let a call through when their hook dies or times out. So the decision is made in a child process, and if
that crashes or sticks inside a C library, this one still answers. The engine is imported after the fork, which is
cheap only while the process is small.
"""

import gc
import marshal
import os
import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from guardhook import client, limits
from guardhook.errors import GuardError, OverLimit

if TYPE_CHECKING:
    from guardhook.client import Answer, Request

_GRACE_SECONDS = 3.0  # for the child to report its own missed deadline
# A start this slow means that many hooks share the processor. Each would then hold its session's lock for seconds
# while it loads tables, and the others would give up waiting.
_CROWDED_SECONDS = 0.5
_CHUNK_BYTES = 1024 * 1024


def decide(request: "Request", late: bool) -> "Answer":
    options, environ, event_id, started, data = request
    if not client.is_portable(options) and client.is_portable(options := _completed(options)):
        return client.answer((options, environ, event_id, started, data), _supervised)
    return _supervised(request, late)


def _completed(options: dict[str, str]) -> dict[str, str]:
    """`guardhook hook` may leave its paths to the defaults. Spelled out, they can be offered to a worker."""
    from pathlib import Path

    from guardhook.policy.config import load_policy
    from guardhook.policy.locations import default_config, state_dir

    config = Path(options.get("--config") or default_config()).absolute()
    state = Path(options["--state-dir"]) if "--state-dir" in options else None
    with suppress(GuardError):
        return options | {"--config": str(config), "--state-dir": str(state_dir(load_policy(config, None, {}), state))}
    return options


def _supervised(request: "Request", late: bool) -> "Answer":
    gc.disable()  # a collection would walk every new module, for a process that is about to exit
    options, environ, event_id, started, data = request
    request = options, environ, event_id, started, _with_the_rest(data)
    try:
        reading, writing = os.pipe()
        child = os.fork()
    except (AttributeError, OSError):
        return _decide(request, late)
    if child == 0:
        try:
            with open(writing, "wb") as pipe:
                marshal.dump(_decide(request, late), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    failure: GuardError
    try:
        with _deadline(started + _GRACE_SECONDS), open(reading, "rb") as pipe:
            answer: Answer = marshal.loads(pipe.read())
        return answer
    except OverLimit as error:
        failure = error
        os.kill(child, signal.SIGKILL)
    except (EOFError, ValueError):
        failure = GuardError("the process that judged the event died, perhaps for lack of memory. Try again.")
    finally:
        with suppress(ChildProcessError):
            os.waitpid(child, 0)
    return _decide(request, late, failure)


def _decide(request: "Request", late: bool, failure: Exception | None = None) -> "Answer":
    from guardhook import hook
    from guardhook.session.store import Store
    from guardhook.worker.control import ensure_worker
    from guardhook.worker.wire import answer_of, invocation_of

    options, _, _, started, data = request
    try:
        with _deadline(time.monotonic() if failure else started):
            case = hook.prepare(invocation_of(request), failure)
            if time.monotonic() - started > _CROWDED_SECONDS and len(data) < _CHUNK_BYTES:
                hook.rehearse(case)
            with closing(Store(case.state)) as store:
                reply = hook.judge(case, store)
    except Exception as error:
        if isinstance(error, OverLimit) and failure is None:
            return _decide(request, late, error)  # so that the session remembers what went unscanned
        return answer_of(hook.refusal(error))
    if case.policy.hook.worker and not case.broken_config and client.is_portable(options):
        ensure_worker(case.state, late)
    return answer_of(reply)


def _with_the_rest(data: bytes) -> bytes:
    """Read on where the client stopped. Past the limit only the end is kept, where the event may say whose it is."""
    if len(data) < client.OFFERED_BYTES:
        return data
    parts, size = [data], len(data)
    while part := client.read_up_to(_CHUNK_BYTES, lambda size: os.read(0, size)):
        if size > limits.EVENT_BYTES + 2 * _CHUNK_BYTES:
            size -= len(parts.pop(-2))
        parts.append(part)
        size += len(part)
    return b"".join(parts)


@contextmanager
def _deadline(started: float) -> Iterator[None]:
    """Raises OverLimit in the main thread once the hook has run for too long."""

    def expire(*_: object) -> None:
        raise OverLimit(f"judging took more than {limits.DEADLINE_SECONDS:g} seconds. Try a smaller step.")

    seconds = max(started + limits.DEADLINE_SECONDS - time.monotonic(), 0.001)
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, expire)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        return
    import threading  # Windows has no alarm signal

    signal.signal(signal.SIGINT, expire)
    timer = threading.Timer(seconds, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
