"""What happens in a session, in terms that no agent owns. Adapters produce these; the engine consumes them."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from msgspec import Struct


class Shell(Struct, frozen=True):
    command: str
    dialect: Literal["bash", "powershell"] = "bash"


class ReadFiles(Struct, frozen=True):
    paths: tuple[str, ...]  # files or folders, as given: relative and `~` spellings occur
    names_only: bool = False  # a listing, which shows no content


class Edit(Struct, frozen=True):
    path: str
    text: str = ""
    old: str | None = None  # the text that `text` replaces; None when the whole file is written
    delete: bool = False
    moved_from: str = ""


class EditFiles(Struct, frozen=True):
    edits: tuple[Edit, ...]


class Fetch(Struct, frozen=True):
    urls: tuple[str, ...]


class Search(Struct, frozen=True):
    query: str


class Delegate(Struct, frozen=True):
    """Words for a subagent, or for the agent's own later turn. The result is the agent's own text."""

    prompt: str


class Question(Struct, frozen=True):
    """A question or a plan put to the person. The result is their answer."""

    text: str


class TaskOutput(Struct, frozen=True):
    """Collects what an earlier background call printed."""


class Inert(Struct, frozen=True):
    """The agent's own bookkeeping, such as a to-do list."""


class Service(Struct, frozen=True):
    """An MCP tool, or any other that is known only by its name and arguments."""

    name: str
    server: str = ""


Request = Shell | ReadFiles | EditFiles | Fetch | Search | Delegate | Question | TaskOutput | Inert | Service


class Context(Struct, frozen=True):
    session_id: str
    cwd: str
    agent: str = "claude"
    subagent: str = ""
    transcript: str = ""
    can_ask: bool = True  # False where nobody can be prompted, so that a hold waits for `guardhook approve`
    time: float | None = None  # when a recording says it happened; None is now
    nested: bool = False  # `session_id` is only the subagent's parent, which may be a subagent too


class Start(Struct, frozen=True):
    context: Context
    fresh: bool  # False when the model may remember earlier turns: resumed, compacted or forked


class Prompt(Struct, frozen=True):
    context: Context
    text: str
    typed: bool = True  # False for task notifications and for words that a model wrote
    mentions: tuple[str, ...] = ()  # `@file` paths, whose content the model gets with no call


class Call(Struct, frozen=True):
    context: Context
    id: str  # the same for a call and its result; derived from the input where the agent gives none
    tool: str  # Claude Code's name for it (`Bash`, `Read`, `mcp__server__tool`), so that one policy fits every agent
    arguments: Mapping[str, Any]  # likewise under Claude Code's keys
    request: Request
    reports: bool = True  # False when no result event will follow, or the output arrives later by another route


class Result(Struct, frozen=True):
    call: Call
    text: str  # all that the model reads; structured content as JSON
    failed: bool = False
    refused: bool = False  # a person or a hook turned the call down, so it never ran
    replaceable: bool = True  # whether the agent lets a hook replace this result

    @property
    def context(self) -> Context:
        return self.call.context


class Content(Struct, frozen=True):
    """Text that reaches the model with no call: a file attached to a prompt, or an outsider's if `path` is empty."""

    context: Context
    text: str
    path: str = ""


class SettingsChange(Struct, frozen=True):
    context: Context
    path: str
    drops_hook: bool  # with the file as it now is, the agent would stop calling guardhook


Event = Start | Prompt | Call | Result | Content | SettingsChange


class History(Struct, frozen=True):
    """What an agent's own records say came before, for a session that the store has not followed from its start."""

    parent: str = ""
    events: Iterable[Event] = ()
