"""guardhook for an agent of your own, in process."""

import itertools
import os
import threading
from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import Any

import msgspec

from guardhook.agents.claude import request_of
from guardhook.disk import RealDisk
from guardhook.engine import Engine
from guardhook.engine.intent_check import Predictor
from guardhook.events import Call, Content, Context, Event, History, Prompt, Result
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
        self._ids = (f"{prefix}-{number}" for prefix in [os.urandom(4).hex()] for number in itertools.count(1))
        self._waiting: list[Call] = []
        self._held: set[str] = set()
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

    def scan_tool_call(self, tool: str, arguments: Mapping[str, Any]) -> Decision:
        call = self._call(tool, arguments)
        decision = self._handle(call).decision
        if decision.verdict is not Verdict.DENY:
            self._waiting = [*self._waiting[-_WAITING_CALLS:], call]
        self._held = {call.id for call in self._waiting if call.id in self._held} | {
            call.id for _ in [decision] if decision.hold
        }
        return decision

    def scan_tool_result(self, tool: str, result: object, arguments: Mapping[str, Any] | None = None) -> Outcome:
        """What a call returned. Giving the `arguments` of a call that was held says that a person approved it."""
        matching = (
            call
            for call in reversed(self._waiting)
            if call.tool == tool and (call.id not in self._held if arguments is None else call.arguments == arguments)
        )
        call = next(matching, None) or self._call(tool, arguments or {})
        self._waiting = [waiting for waiting in self._waiting if waiting is not call]
        text = result if isinstance(result, str) else msgspec.json.encode(result, enc_hook=str).decode()
        return self._handle(Result(call, text))

    def _call(self, tool: str, arguments: Mapping[str, Any]) -> Call:
        with self._guard._lock:
            return Call(self._context, next(self._ids), tool, arguments, request_of(tool, arguments))

    def _handle(self, event: Event) -> Outcome:
        guard = self._guard
        history = (lambda: History(events=self._conversation)) if self._conversation else None
        with guard._lock:
            outcome = guard._engine.handle(event, guard.policy, history)
        if guard._checks_intent:
            self._conversation.append(event)
        return outcome
