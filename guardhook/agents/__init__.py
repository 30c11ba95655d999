"""One adapter per agent: its events, its replies, its settings and its transcripts."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Protocol

from msgspec import Struct

from guardhook.errors import GuardError
from guardhook.events import Event, History
from guardhook.verdicts import Outcome

AGENT_NAMES = ("claude", "codex", "gemini", "copilot", "cursor")

Payload = Mapping[str, Any]


class Reply(Struct, frozen=True):
    stdout: str = ""
    stderr: str = ""
    code: int = 0


class Agent(Protocol):
    """What each adapter module provides."""

    def parse(self, payload: Payload, environ: Mapping[str, str]) -> Event | None:
        """None when there is nothing to judge or learn. Raises UnreadableEvent."""

    def reply(self, payload: Payload, event: Event | None, outcome: Outcome) -> Reply:
        """As much of the outcome as the agent can hear."""

    def history(self, event: Event) -> History | None:
        """What came before the event, or None while the agent has not written that down."""


def agent_named(name: str) -> Agent:
    if name not in AGENT_NAMES:
        raise GuardError(f"there is no agent named {name!r}; use one of {', '.join(AGENT_NAMES)}")
    return import_module(f"{__name__}.{name}")
