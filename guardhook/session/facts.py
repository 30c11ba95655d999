"""A call's effects, joined with what the session knows. This is all that the rules see, and the journal keeps it.

Texts are masked. A number is the step that is the evidence, and 0 is none.
"""

from collections.abc import Callable, Mapping

from msgspec import Struct

from guardhook.effects.model import Act, Consequence
from guardhook.session.journal import Entry, Mark
from guardhook.verdicts import Evidence


class Concern(Struct, frozen=True, omit_defaults=True, kw_only=True):
    operand: str
    approval: str = ""  # what a yes to it would cover
    approved: tuple[str, ...] = ()  # the rules that a standing approval answers


class Deed(Concern, frozen=True):
    """The call reaches another system, or does something here that cannot be undone."""

    act: Act
    consequence: Consequence
    external: bool = True
    unvouched: str = ""  # the place or recipient, if nobody vouches for it
    host: str = ""  # the exact host, where that is narrower than the place
    recipient: bool = False  # whether that is a recipient
    carries: bool = False
    uploads: bool = False
    copied: int = 0  # the local read whose words are in the address
    chosen: int = 0  # an outsider named the place
    unknown: bool = False  # nobody named the place
    asked: bool = False
    dictated: int = 0
    injected: int = 0  # it uses a value from injected content


class Leak(Concern, frozen=True):
    what: str
    kind: str = ""
    seen: int = 0
    personal: bool = False
    certain: bool = True  # False where a careful person might mean it, so that it asks


class Launch(Concern, frozen=True):
    """Code runs that came from outside, or was written under untrusted content and reaches out or destroys."""

    why: str
    step: int = 0


class Echo(Concern, frozen=True):
    """A command that an injection spelled out."""

    step: int


class Danger(Concern, frozen=True):
    """An entry of the single-call catalog."""

    rule: str
    asked: bool = False


class Breach(Concern, frozen=True):
    """The arguments break something that the config declares."""

    rule: str
    cause: str
    remedy: str = ""
    step: int = 0


class Facts(Struct, frozen=True, omit_defaults=True):
    acts: bool = False  # it writes, runs or reaches something, where other calls only read
    understood: bool = False  # local, and made only of programs that guardhook knows
    deeds: tuple[Deed, ...] = ()
    leaks: tuple[Leak, ...] = ()
    launches: tuple[Launch, ...] = ()
    echoes: tuple[Echo, ...] = ()
    dangers: tuple[Danger, ...] = ()
    breaches: tuple[Breach, ...] = ()
    confidential: bool = False  # this very call reads something confidential
    gap: str = ""

    def marks_with(self, marks: Mapping[Mark, int], step: int) -> Mapping[Mark, int]:
        return {Mark.CONFIDENTIAL: step, **marks} if self.confidential else marks


class Exposure(Struct, frozen=True):
    marks: Mapping[Mark, int]
    entry_at: Callable[[int], Entry | None]

    def source(self, step: int) -> str:
        entry = self.entry_at(step)
        if entry is None:
            return "this call"
        return (
            "your prompt" if entry.kind == "prompt" and not entry.summary else f"{entry.tool} {entry.summary}".strip()
        )

    def because(self, mark: Mark) -> Evidence:
        return self.seen(self.marks[mark], mark)

    def seen(self, step: int, mark: Mark) -> Evidence:
        entry = self.entry_at(step)
        return self.told(step, entry.marks.get(mark, "") if entry else f"makes the session {mark.value}")

    def told(self, step: int, what: str) -> Evidence:
        return Evidence(step, f"{self.source(step)} {what}".strip())
