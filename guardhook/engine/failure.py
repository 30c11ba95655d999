"""What guardhook answers when it cannot judge. No config can loosen this, since the config may be what is broken."""

from pathlib import PurePath

from guardhook.content.masking import mask, one_line
from guardhook.errors import GuardError
from guardhook.events import Call, Event, SettingsChange, Start
from guardhook.verdicts import Action, Decision, Finding, Outcome, Verdict


def cause_of(error: BaseException) -> str:
    """Only guardhook's own messages are shown: another exception's text may quote the event."""
    if isinstance(error, GuardError):
        return one_line(mask(str(error)), 600)
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    where = f" at {PurePath(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"guardhook failed with {type(error).__name__}{where}. Run `guardhook doctor`, and please report this."


def failed(event: Event, error: BaseException) -> Outcome:
    cause = cause_of(error)
    if isinstance(event, Start):
        return Outcome(notice=f"guardhook: {cause}")
    rule = error.rule if isinstance(error, GuardError) else GuardError.rule
    if isinstance(event, SettingsChange):
        if not event.drops_hook:  # it may be the very `guardhook install` that mends the fault
            return Outcome(notice=f"guardhook: {cause}")
        reason = f"guardhook {rule}: this settings change would turn guardhook off, and was not judged: {cause}"
        return Outcome(Decision(Verdict.ASK, (Finding(rule, Action.ASK, "settings", cause),), reason=reason))
    if not isinstance(event, Call):
        return Outcome(notice=f"guardhook could not scan this, so calls that reach out will ask: {cause}")
    finding = Finding(rule, Action.ASK, one_line(mask(event.tool), 60), cause)
    reason = f"guardhook {rule}: {finding.operand}: {cause}\nThe call was not judged. Approve it only if you expect it."
    return Outcome(Decision(Verdict.ASK, (finding,), reason=reason))


def at_least(failure: Decision, in_any_session: Decision) -> Decision:
    """What is denied whatever came before does not become approvable because the store is out of reach."""
    if in_any_session.verdict is not Verdict.DENY:
        return failure
    lines = [decision.reason.partition("\n")[0] for decision in (in_any_session, failure)]
    reason = "\n".join([*lines, "This cannot be approved. Do not work around it."])
    return Decision(Verdict.DENY, in_any_session.findings + failure.findings, reason=reason)
