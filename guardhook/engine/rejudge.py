"""Judging a stored session again, from the facts in its journal."""

from collections.abc import Iterable, Iterator

import msgspec

from guardhook.policy.decide import decide
from guardhook.policy.lookup import distrusts
from guardhook.policy.model import Policy
from guardhook.session.facts import Exposure, Facts
from guardhook.session.journal import Entry, Mark
from guardhook.verdicts import Decision

_FACTS = msgspec.json.Decoder(Facts | None)


def rejudge(entries: Iterable[Entry], policy: Policy) -> Iterator[tuple[Entry, Decision | None]]:
    """A call that could not be judged at the time, or that a person decided, keeps the decision that it got."""
    seen: dict[int, Entry] = {}
    marks: dict[Mark, int] = {}
    for entry in entries:
        decision = entry.decision
        if facts := _FACTS.decode(entry.facts):
            exposure = Exposure(facts.marks_with(marks, entry.step), seen.get)
            decision = decide(entry.tool, facts, exposure, policy, hold=decision.hold if decision else "")
        yield entry, decision
        seen[entry.step] = msgspec.structs.replace(entry, decision=None, facts=msgspec.Raw())
        distrusted = (
            [Mark.UNTRUSTED] if entry.kind == "result" and entry.origin and distrusts(policy, entry.tool) else []
        )
        for mark in (*entry.marks, *distrusted):
            marks.setdefault(mark, entry.step)
