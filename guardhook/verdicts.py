"""What guardhook answers."""

from enum import Enum

from msgspec import Struct


class Verdict(str, Enum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class Action(str, Enum):
    """What a rule does when it fires, from the loosest to the strictest."""

    ALLOW = "allow"
    LOG = "log"
    ASK = "ask"
    DENY = "deny"

    @property
    def strictness(self) -> int:
        return list(Action).index(self)


class Evidence(Struct, frozen=True):
    """One link in the chain behind a finding: "https://a.example/notes named b.example", at a step of the journal."""

    step: int
    text: str


class Finding(Struct, frozen=True, omit_defaults=True):
    """A rule that fired. Every text is masked and fits on one line."""

    rule: str
    action: Action
    operand: str
    cause: str
    evidence: tuple[Evidence, ...] = ()
    remedy: str = ""  # the narrowest config line that would allow the call
    approval: str = ""  # what a person's yes would cover; empty if a yes is never remembered


class Decision(Struct, frozen=True, omit_defaults=True):
    verdict: Verdict = Verdict.ALLOW
    findings: tuple[Finding, ...] = ()
    hold: str = ""  # the id that `explain` and `approve` take
    reason: str = ""  # at most 10 lines; the first stands alone
    unenforced: Verdict | None = None  # what the verdict would have been, when the policy only observes
    approve: bool = False  # `hook.on_allow = "approve"` applies: the agent may skip its own permission check


class Outcome(Struct, frozen=True):
    """The answer to any event. An adapter says as much of it as its agent can hear."""

    decision: Decision = Decision()
    replacement: str | None = None  # the model reads this notice in place of the result
    preface: str = ""  # a first line to put before the result's own text
    context: str = ""  # a note to the model, beside the unchanged result
    notice: str = ""  # a note to the person
