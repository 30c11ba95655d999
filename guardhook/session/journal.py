"""The record of a session: one entry for each event. It holds no secret and no result's text."""

from enum import Enum
from typing import Literal

from msgspec import Raw, Struct

from guardhook.verdicts import Decision


class Mark(str, Enum):
    UNTRUSTED = "untrusted"
    HOSTILE = "hostile"
    SENSITIVE = "sensitive"
    PRIVATE = "private"
    CONFIDENTIAL = "confidential"


class Origin(str, Enum):
    USER = "user"
    WORKSPACE = "workspace"
    OUTSIDER = "outsider"
    AGENT = "agent"


class Entry(Struct, frozen=True, omit_defaults=True):
    step: int  # from 1; a call and its result are two steps
    time: float
    kind: Literal["start", "prompt", "call", "result", "content", "settings"]
    summary: str = ""  # one short masked line: the command, path or address
    tool: str = ""
    call_id: str = ""
    subagent: str = ""
    origin: Origin | None = None
    marks: dict[Mark, str] = {}  # what this event exposed the session to, and why: {SENSITIVE: "held an OpenAI key"}
    decision: Decision | None = None  # for a call, a settings change, or a result that was quarantined
    digest: str = ""  # of a held call's tool and input, keyed per installation
    facts: Raw = Raw(b"null")  # what the rules saw, for `guardhook.engine.rejudge`


class Summary(Struct, omit_defaults=True):
    """A session at a glance."""

    session_id: str
    agent: str = ""
    cwd: str = ""
    parent: str = ""
    started: float = 0.0
    updated: float = 0.0
    steps: int = 0
    calls: int = 0
    asked: int = 0
    denied: int = 0
    marks: dict[Mark, int] = {}  # the step that first set each
