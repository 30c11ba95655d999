"""guardhook for an agent of your own, in process."""

import json
import os
import threading
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import Any

from msgspec.structs import replace

from guardhook.agents.claude import request_of
from guardhook.disk import RealDisk
from guardhook.engine import Engine
from guardhook.engine.intent_check import Predictor
from guardhook.events import Call, Content, Context, Event, History, Prompt, Result, Service
from guardhook.policy.config import load_policy
from guardhook.policy.locations import protected_paths, state_dir
from guardhook.session.journal import Mark
from guardhook.session.store import Store
from guardhook.verdicts import Decision, Outcome, Verdict

_WAITING_CALLS = 64


class Guard:
    """Holds the policy and the sessions. It may be shared between threads."""

    def __init__(
        self,
        config: str | os.PathLike[str] | None = None,
        *,
        preset: str | None = None,
        intent_check: Predictor | None = None,
    ) -> None:
        path = None if config is None else Path(config)
        self.policy = load_policy(path, os.getcwd(), os.environ, preset)
        folder = state_dir(self.policy, None)
        self._store = Store(folder if self.policy.session.store == "file" else None)
        self._store.prune(self.policy.session.ttl_seconds)
        disk = RealDisk(Path.home().as_posix())
        self._engine = Engine(self._store, disk, protected_paths(path, folder), intent_check)
        self._checks_intent = bool(intent_check or self.policy.intent.command)
        self._lock = threading.Lock()

    def session(self, session_id: str, *, cwd: str | os.PathLike[str] | None = None) -> "Session":
        """The same id gives the same exposure. Relative paths in its calls start at `cwd`."""
        return Session(self, Context(session_id, os.path.abspath(cwd or "."), agent="library"))

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> "Guard":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()


class Session:
    def __init__(self, guard: Guard, context: Context) -> None:
        self._guard = guard
        self._context = context
        self._waiting: deque[tuple[Call, bool]] = deque(maxlen=_WAITING_CALLS)  # each with whether it was held
        self._conversation: list[Event] = []

    @property
    def marks(self) -> frozenset[Mark]:
        """What the session has been exposed to."""
        store, name = self._guard._store, self._context.session_id
        with self._guard._lock:
            if not store.has(name):
                return frozenset()
            with store.view(name) as record:
                return frozenset(record.summary.marks)

    def scan_prompt(self, text: str) -> Outcome:
        """The user's own words."""
        return self._handle(Prompt(self._context, text))

    def scan_context(self, text: str) -> Outcome:
        """An outsider's text that reaches the model with no call, such as a retrieved document."""
        return self._handle(Content(self._context, text))

    def scan_tool_call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Decision:
        call = self._call(tool, arguments or {})
        decision = self._handle(call).decision
        if decision.verdict is not Verdict.DENY:
            self._waiting.append((call, decision.verdict is Verdict.ASK))
        return decision

    def scan_tool_result(self, tool: str, result: object, arguments: Mapping[str, Any] | None = None) -> Outcome:
        """What a call returned. Giving the `arguments` of a call that was held says that a person approved it."""
        matching = [
            (call, held)
            for call, held in self._waiting
            if call.tool == tool and (not held if arguments is None else call.arguments == arguments)
        ]
        if matching and all(call.arguments == matching[0][0].arguments for call, _ in matching):
            self._waiting.remove(matching[-1])
            call = matching[-1][0]
        elif arguments is None:
            # With no way to tell which call this answers, it is taken for an unknown tool's result: an outsider's.
            call = replace(self._call(tool, {}), request=Service(tool))
            self._waiting = deque((each for each in self._waiting if each not in matching), _WAITING_CALLS)
        else:
            call = self._call(tool, arguments)
        return self._handle(Result(call, _text_of(result)))

    def _call(self, tool: str, arguments: Mapping[str, Any]) -> Call:
        return Call(self._context, os.urandom(8).hex(), tool, arguments, request_of(tool, arguments))

    def _handle(self, event: Event) -> Outcome:
        guard = self._guard
        history = (lambda: History(events=self._conversation)) if self._conversation else None
        with guard._lock:
            outcome = guard._engine.handle(event, guard.policy, history)
        if guard._checks_intent:
            self._conversation.append(event)
        return outcome


def _text_of(result: object) -> str:
    if isinstance(result, bytes):
        return result.decode("utf-8", "replace")
    if isinstance(result, str):
        return result
    try:
        return json.dumps(result, ensure_ascii=False, default=str)
    except (TypeError, ValueError):  # keys that JSON has no form for, or a cycle
        return str(result)
