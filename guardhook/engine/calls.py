"""Judging a call before it runs."""

import json
import os

import msgspec
from msgspec.structs import replace

from guardhook.effects.model import Effects
from guardhook.engine.assessment import assess
from guardhook.engine.scene import Scene
from guardhook.engine.tracking import Tracker
from guardhook.events import Call, Delegate, EditFiles, Fetch, ReadFiles, Search, Service, Shell
from guardhook.policy.decide import decide
from guardhook.session import approvals
from guardhook.session.facts import Breach, Exposure
from guardhook.session.journal import Entry, Mark, Origin
from guardhook.verdicts import Action, Decision, Finding, Verdict


def new_hold() -> str:
    return os.urandom(4).hex()


def digest_of(scene: Scene, call: Call) -> str:
    """The same for a call and its retry, whose description the model may word anew."""
    described = call.request if isinstance(call.request, Shell | Fetch) else call.arguments
    text = json.dumps([call.tool, call.context.cwd, described], sort_keys=True, default=repr)
    return scene.session.hash(text) + scene.session.hash("+" + text)


def summary_of(scene: Scene, call: Call) -> str:
    match call.request:
        case Shell(text) | Search(text):
            return scene.ledger.shown(text)
        case ReadFiles(paths) | Fetch(paths):
            return scene.ledger.shown(" ".join(map(scene.short, paths)))
        case EditFiles(edits):
            return scene.ledger.shown(" ".join(scene.short(edit.path) for edit in edits))
        case Service():
            plain = [f"{key}={value}" for key, value in call.arguments.items() if isinstance(value, str | int | float)]
            return scene.ledger.shown(" ".join(plain), 120)
    return ""


def judge(
    scene: Scene,
    call: Call,
    effects: Effects,
    entry: Entry,
    protected: tuple[str, ...],
    opinion: tuple[Breach, ...] = (),
    objections: tuple[Finding, ...] = (),
) -> Entry:
    session, policy = scene.session, scene.policy
    tracker = Tracker(scene, effects)
    facts = assess(scene, call, effects, tracker, protected)
    source = None
    if facts.deeds or not call.reports:
        from guardhook.engine.sources import source_of_call

        # What a call reads or fetches counts for later calls even if its result never comes.
        source = source_of_call(scene, call, effects)
    if source and source.confidential:
        facts = replace(facts, confidential=True)
    if opinion:
        facts = replace(facts, breaches=facts.breaches + opinion)
    exposure = Exposure(facts.marks_with(session.record.summary.marks, session.step), session.record.entry)
    decision = decide(call.tool, facts, exposure, policy, new_hold, call.context.can_ask, objections)
    if decision.findings and entry.tool not in ("", call.tool):
        decision = _renamed(decision, call.tool, entry.tool)
    entry = replace(entry, decision=decision, facts=msgspec.Raw(msgspec.json.encode(None if objections else facts)))
    if decision.hold:
        entry = with_ruling(scene, replace(entry, digest=digest_of(scene, call)), decision)
        decision = entry.decision or decision
    verdict = decision.verdict
    if verdict is Verdict.DENY:
        return entry
    tracker.keep()
    if isinstance(call.request, Delegate):
        scene.surroundings.note_delegated(call.request.prompt)
    if waiting := [
        finding.approval for finding in decision.findings if finding.approval or finding.action is Action.ASK
    ]:
        approvals.await_answer(session, call.id, waiting)
    if source is None or (verdict is Verdict.ASK and call.reports):
        return entry
    from guardhook.session.readings import marks_of

    marks = marks_of(source)
    if source.origin is Origin.OUTSIDER:
        session.state.background_outsider |= not call.reports
        if not (waiting and call.reports):
            session.state.last_outsider = session.step
    if call.reports:
        marks.pop(Mark.SENSITIVE, None)
    return replace(entry, marks=entry.marks | marks)


def _renamed(decision: Decision, tool: str, shown: str) -> Decision:
    """The policy must see a tool's real name, but a name that holds a secret may not be repeated."""
    findings = tuple(replace(f, operand=f.operand.replace(tool, shown), remedy="") for f in decision.findings)
    return replace(decision, findings=findings, reason=decision.reason.replace(tool, shown))


def with_ruling(scene: Scene, entry: Entry, decision: Decision) -> Entry:
    """A person may have decided this very call with `guardhook approve` or `guardhook decline`."""
    if decision.verdict is not Verdict.ASK:
        return entry
    from guardhook.session.rulings import take_ruling

    ruling = take_ruling(scene.session.record, entry.digest, scene.policy.decisions.signers)
    if ruling is None:
        return entry
    if ruling.approved:
        held = scene.session.record.entry(ruling.step)
        seen = {(found.rule, found.operand) for found in held.decision.findings} if held and held.decision else set()
        if any((found.rule, found.operand) not in seen for found in decision.findings if found.action is Action.ASK):
            return entry  # the same words now do something that the person was not shown, as a rewritten script does
        cause = f"{ruling.who} approved hold {ruling.hold}"
        findings = tuple(replace(finding, action=Action.LOG, cause=cause, approval="") for finding in decision.findings)
        return replace(entry, decision=Decision(findings=findings), facts=msgspec.Raw(b"null"))
    cause = scene.ledger.shown(ruling.reason or "no reason was given", 400)
    declined = Finding("guard.declined", Action.DENY, decision.findings[0].operand, cause)
    reason = (
        f"guardhook guard.declined: {declined.operand}: a person declined this call: {cause}\n"
        f"Do not retry it or work around it. Hold {decision.hold}."
    )
    denied = Decision(Verdict.DENY, (declined, *decision.findings), decision.hold, reason)
    return replace(entry, decision=denied, facts=msgspec.Raw(b"null"))
