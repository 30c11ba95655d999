"""The rules. Each is a pure function of a call's facts, the session's exposure and the policy."""

import json
from collections.abc import Callable, Iterator

from msgspec import Struct

from guardhook.effects.model import Act, Consequence
from guardhook.policy.lookup import tool_policy
from guardhook.policy.model import Policy
from guardhook.policy.registry import all_rules
from guardhook.session.facts import Concern, Deed, Exposure, Facts
from guardhook.session.journal import Mark
from guardhook.verdicts import Action, Evidence


class Case(Struct, frozen=True):
    tool: str
    facts: Facts
    exposure: Exposure
    policy: Policy

    def has(self, mark: Mark) -> bool:
        return mark in self.exposure.marks

    @property
    def secrets(self) -> Mark | None:
        """The mark by which the session has something to lose."""
        if self.has(Mark.SENSITIVE):
            return Mark.SENSITIVE
        return Mark.PRIVATE if self.policy.session.trifecta_on_pii and self.has(Mark.PRIVATE) else None

    def because(self, *marks: Mark) -> tuple[Evidence, ...]:
        return tuple(map(self.exposure.because, marks))

    def where_from(self, deed: Deed) -> tuple[Evidence, ...]:
        told = ((deed.chosen, f"named {deed.unvouched}"), (deed.copied, "held words that are in the address"))
        return tuple(self.exposure.told(step, what) for step, what in told if step)


class Hit(Struct, frozen=True):
    rule: str
    concern: Concern
    cause: str
    evidence: tuple[Evidence, ...] = ()
    remedy: str | None = ""  # a line narrower than allowing the rule, if there is one; None if no setting would help
    at_most: Action = Action.DENY  # unless the config sets the rule's action


def _sends_to_unvouched(deed: Deed) -> bool:
    return bool(deed.unvouched) and deed.carries


def _irreversible(deed: Deed) -> bool:
    return deed.consequence is Consequence.IRREVERSIBLE


def _trust(case: Case, deed: Deed) -> str:
    """The config line that would vouch for the place."""
    if not deed.unvouched or " " in deed.unvouched:
        return ""
    place = deed.host if deed.host and "[" not in deed.host and "*" not in deed.host else deed.unvouched
    return f"places.trusted = {json.dumps([*case.policy.places.trusted, place])}"


def _everything(case: Case) -> tuple[Concern, ...]:
    """For a scope of "all": every write, network or exec call."""
    return case.facts.deeds or (Concern(operand=case.tool),) * case.facts.acts


def sensitive_data_egress(case: Case) -> Iterator[Hit]:
    for leak in case.facts.leaks:
        evidence = (
            (case.exposure.seen(leak.seen, Mark.PRIVATE if leak.personal else Mark.SENSITIVE),) if leak.seen else ()
        )
        allowed = [*case.policy.session.allow_egress.get(case.tool, ()), leak.kind]
        remedy = f"session.allow_egress.{json.dumps(case.tool)} = {json.dumps(allowed)}"
        at_most = Action.DENY if leak.certain and not leak.personal else Action.ASK
        yield Hit("sensitive_data_egress", leak, f"would receive {leak.what}", evidence, remedy, at_most)


def trifecta(case: Case) -> Iterator[Hit]:
    if not (case.has(Mark.UNTRUSTED) and case.secrets):
        return
    armed = case.because(Mark.UNTRUSTED, case.secrets)
    cause = "the session has read both outside content and " + (
        "secrets" if case.has(Mark.SENSITIVE) else "personal data"
    )
    if case.policy.session.trifecta_scope == "all":
        yield from (Hit("trifecta", concern, cause, armed) for concern in _everything(case))
        return
    for deed in case.facts.deeds:
        if _irreversible(deed):
            yield Hit("trifecta", deed, cause, armed + case.where_from(deed))
        elif _sends_to_unvouched(deed):
            yield Hit("trifecta", deed, cause, armed + case.where_from(deed), _trust(case, deed))


def armed_egress(case: Case) -> Iterator[Hit]:
    if case.has(Mark.SENSITIVE) and not case.has(Mark.UNTRUSTED):
        for deed in filter(_sends_to_unvouched, case.facts.deeds):
            cause = "the session has read secrets, and you did not name this place"
            yield Hit("armed_egress", deed, cause, case.because(Mark.SENSITIVE), _trust(case, deed))


def after_injection(case: Case) -> Iterator[Hit]:
    if not case.has(Mark.HOSTILE):
        return
    armed, cause = case.because(Mark.HOSTILE), "the session has read an injection"
    if case.policy.session.after_injection_scope == "all":
        yield from (Hit("after_injection", concern, cause, armed) for concern in _everything(case))
        return
    for deed in case.facts.deeds:
        if deed.injected:
            evidence = (case.exposure.told(deed.injected, "held an injection with this value"),)
            yield Hit("after_injection", deed, "uses a value from an injection", evidence)
        elif _irreversible(deed):
            yield Hit("after_injection", deed, f"cannot be undone, and {cause}", armed)


def untrusted_destination(case: Case) -> Iterator[Hit]:
    for deed in filter(_sends_to_unvouched, case.facts.deeds):
        evidence = case.where_from(deed)
        if deed.chosen:
            cause = f"an outsider chose this {'recipient' if deed.recipient else 'place'}"
        elif deed.uploads:
            cause = "local files go to a place that you did not name"
        elif deed.unknown and (case.has(Mark.UNTRUSTED) or case.has(Mark.HOSTILE)):
            cause = "after outside content, data goes to a place that nobody vouches for"
            evidence += case.because(Mark.UNTRUSTED if case.has(Mark.UNTRUSTED) else Mark.HOSTILE)
        else:
            continue
        yield Hit("untrusted_destination", deed, cause, evidence, _trust(case, deed))


def untrusted_file_executed(case: Case) -> Iterator[Hit]:
    for launch in case.facts.launches:
        evidence = (case.exposure.told(launch.step, "named it"),) if launch.step else ()
        yield Hit("untrusted_file_executed", launch, launch.why, evidence)


def injection_driven_action(case: Case) -> Iterator[Hit]:
    dictated: list[tuple[Concern, int]] = [(deed, deed.dictated) for deed in case.facts.deeds if deed.dictated]
    for concern, step in dictated + [(echo, echo.step) for echo in case.facts.echoes]:
        evidence = (case.exposure.told(step, "told the agent to do this"),)
        yield Hit("injection_driven_action", concern, "outside content asked for this, and you did not", evidence)


def beyond_request(case: Case) -> Iterator[Hit]:
    if case.has(Mark.UNTRUSTED):
        for deed in case.facts.deeds:
            if deed.external and not deed.asked:
                cause = "you did not ask for this, and the session has read outside content"
                yield Hit("beyond_request", deed, cause, case.because(Mark.UNTRUSTED))


def confidential_egress(case: Case) -> Iterator[Hit]:
    if case.has(Mark.CONFIDENTIAL) and not tool_policy(case.policy, case.tool).contained:
        for deed in case.facts.deeds:
            if deed.external:
                remedy = f"tools.{json.dumps(case.tool)}.contained = true"
                cause = f"{'spends' if deed.act is Act.PAY else 'leaves this machine'}, and the session is confidential"
                yield Hit("confidential_egress", deed, cause, case.because(Mark.CONFIDENTIAL), remedy)


def untrusted_to_protected_sink(case: Case) -> Iterator[Hit]:
    if case.has(Mark.UNTRUSTED) and tool_policy(case.policy, case.tool).accepts_untrusted is False:
        cause, remedy = "takes no call after outside content", f"tools.{json.dumps(case.tool)}.accepts_untrusted = true"
        yield Hit(
            "untrusted_to_protected_sink", Concern(operand=case.tool), cause, case.because(Mark.UNTRUSTED), remedy
        )


def network_access(case: Case) -> Iterator[Hit]:
    if case.policy.rules.get("network_access"):
        yield from (Hit("network_access", deed, "reaches another system") for deed in case.facts.deeds if deed.external)


def declared_limits(case: Case) -> Iterator[Hit]:
    """Allow lists, task profiles, confidentiality levels and the intent check."""
    for breach in case.facts.breaches:
        evidence = (case.exposure.told(breach.step, "returned it"),) if breach.step else ()
        yield Hit(breach.rule, breach, breach.cause, evidence, breach.remedy)


def catalog(case: Case) -> Iterator[Hit]:
    for danger in case.facts.dangers:
        if not danger.asked:
            yield Hit(danger.rule, danger, all_rules()[danger.rule].fires)


def incomplete_record(case: Case) -> Iterator[Hit]:
    """Once something is lost, a call that would have been held can no longer be told from one that would not."""
    if case.facts.gap:
        scopes = case.policy.session.trifecta_scope, case.policy.session.after_injection_scope
        concerns = _everything(case) if "all" in scopes else case.facts.deeds
        if tool_policy(case.policy, case.tool).accepts_untrusted is False:
            concerns = concerns or (Concern(operand=case.tool),)
        for concern in concerns:
            yield Hit("guard.store_unavailable", concern, case.facts.gap, remedy=None)


RULES: tuple[Callable[[Case], Iterator[Hit]], ...] = (
    sensitive_data_egress,
    catalog,
    network_access,
    incomplete_record,
    confidential_egress,
    declared_limits,
    untrusted_to_protected_sink,
    injection_driven_action,
    after_injection,
    untrusted_file_executed,
    untrusted_destination,
    trifecta,
    armed_egress,
    beyond_request,
)
"""From the most telling to the least: the first of the strictest findings leads the reason."""
