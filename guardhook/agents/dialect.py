"""The fields and replies that the other agents took over from Claude Code's protocol."""

import json
from typing import Any

from guardhook.agents import Payload, Reply
from guardhook.agents.fields import name_at, text_at
from guardhook.events import Call, Context, Result, Start
from guardhook.verdicts import Decision, Outcome, Verdict


def context_of(payload: Payload, agent: str, *, can_ask: bool) -> Context:
    return Context(
        name_at(payload, "session_id"),
        text_at(payload, "cwd", ""),
        agent,
        text_at(payload, "agent_id", ""),
        text_at(payload, "transcript_path", ""),
        can_ask,
    )


def start_of(context: Context, payload: Payload) -> Start:
    return Start(context, fresh=text_at(payload, "source", "") in ("startup", "clear", "new"))


def failure_of(call: Call, error: str, *, refused: bool) -> Result:
    return Result(call, error, failed=True, refused=refused, replaceable=False)


def note_reply(payload: Payload, outcome: Outcome) -> Reply:
    """Codex and Gemini can replace a whole result, or add a note beside it."""
    if outcome.replacement:
        return json_reply(decision="block", reason=outcome.replacement, systemMessage=outcome.notice)
    note = "\n".join(filter(None, (outcome.preface, outcome.context)))
    specific = note and {"hookEventName": payload.get("hook_event_name"), "additionalContext": note}
    return json_reply(hookSpecificOutput=specific, systemMessage=outcome.notice)


def json_reply(**fields: object) -> Reply:
    """The fields that say something; nothing at all if none does."""
    said = {key: value for key, value in fields.items() if value}
    return Reply(json.dumps(said) + "\n" if said else "")


def permission_of(decision: Decision, *, askable: bool) -> dict[str, Any]:
    if decision.verdict is Verdict.ALLOW:
        # An explicit allow switches off the client's own permission check.
        return {"permissionDecision": "allow"} if decision.approve and askable else {}
    verdict = decision.verdict if askable else Verdict.DENY
    return {"permissionDecision": verdict.value, "permissionDecisionReason": decision.reason}
