"""From the rules' hits to one decision."""

import json
from collections.abc import Callable

from guardhook.policy.lookup import action_of
from guardhook.policy.model import Policy
from guardhook.policy.reasons import reason_for
from guardhook.policy.rules import RULES, Case, Hit
from guardhook.session.facts import Exposure, Facts
from guardhook.session.journal import Mark
from guardhook.verdicts import Action, Decision, Finding, Verdict

_PLAIN = Decision()
_APPROVED = Decision(approve=True)
_VERDICTS = {Action.ASK: Verdict.ASK, Action.DENY: Verdict.DENY}


def decide(
    tool: str,
    facts: Facts,
    exposure: Exposure,
    policy: Policy,
    hold: Callable[[], str] | str,
    can_ask: bool = True,
    objections: tuple[Finding, ...] = (),
) -> Decision:
    """`hold` is the id that a held call gets, or makes one. No policy can loosen `objections`."""
    case = Case(tool, facts, exposure, policy)
    findings = [finding for rule in RULES for hit in rule(case) if (finding := _finding(hit, case))]
    if objections:
        findings = [*objections, *findings] if policy.hook.enforce else [*objections]
    if not findings:
        approve = facts.understood and policy.hook.on_allow == "approve" and policy.hook.enforce
        return _APPROVED if approve else _PLAIN
    findings = sorted(dict.fromkeys(findings), key=lambda finding: -finding.action.strictness)
    verdict = _VERDICTS.get(findings[0].action)
    if verdict is None:
        return Decision(findings=tuple(findings))
    name = hold if isinstance(hold, str) else hold()
    reason = reason_for(verdict, findings, name, can_ask)
    if policy.hook.enforce or objections:
        return Decision(verdict, tuple(findings), name, reason)
    return Decision(Verdict.ALLOW, tuple(findings), name, reason, unenforced=verdict)


def _finding(hit: Hit, case: Case) -> Finding | None:
    action, concern = action_of(case.policy, hit.rule), hit.concern
    if action is Action.ALLOW:
        return None
    if action.strictness > hit.at_most.strictness and hit.rule not in case.policy.rules:
        action = hit.at_most
    remembered = action is Action.ASK and concern.approval and not case.has(Mark.CONFIDENTIAL)
    approval = f"{concern.approval} {hit.rule}" if remembered else ""
    if remembered and hit.rule in concern.approved:
        return Finding(hit.rule, Action.LOG, concern.operand, "you approved this before", approval=approval)
    remedy = (
        ""
        if hit.remedy is None
        else hit.remedy or f'rules.{json.dumps(hit.rule) if "." in hit.rule else hit.rule} = "log"'
    )
    return Finding(hit.rule, action, concern.operand, hit.cause, hit.evidence, remedy, approval)
