"""Claude Code's hook protocol."""

from collections.abc import Mapping
from typing import Any

from guardhook.agents import Payload, Reply, agent_named
from guardhook.agents.dialect import context_of, failure_of, json_reply, permission_of, start_of
from guardhook.agents.fields import name_at, object_at, text_at
from guardhook.agents.prompts import prompt_of
from guardhook.agents.responses import can_rewrite, plain_text, rewritten, text_of
from guardhook.agents.tools import call_of, request_of
from guardhook.events import Call, Context, Event, History, Result, SettingsChange
from guardhook.verdicts import Outcome, Verdict

__all__ = ["history", "parse", "reply", "request_of"]

_EVENTS = (
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PreSkillShellCommand",
    "UserPromptSubmit",
    "SessionStart",
    "ConfigChange",
)
# How the client words the error of a call that never ran.
_REFUSALS = (
    "The user doesn't want to",
    "User rejected",
    "[Request interrupted by user for tool use]",
    "Claude requested permissions",
    "Permission for this",
    "Permission to use",
    "PreToolUse:",
    "Hook PreToolUse:",
    "<tool_use_error>",
)


def parse(payload: Payload, environ: Mapping[str, str]) -> Event | None:
    if guest := guest_of(payload):
        from guardhook.agents.registrations import is_registered

        # With a registration of its own, that client would have each event judged twice.
        return None if is_registered(guest, environ) else agent_named(guest).parse(payload, environ)
    name = name_at(payload, "hook_event_name")
    if name not in _EVENTS:
        return None
    can_ask = environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0" and payload.get("permission_mode") != "dontAsk"
    context = context_of(payload, "claude", can_ask=can_ask and name != "PreSkillShellCommand")
    if name == "UserPromptSubmit":
        typed = payload.get("source") in (None, "user", "human", "sdk")
        return prompt_of(context, text_at(payload, "prompt"), typed=typed)
    if name == "SessionStart":
        return start_of(context, payload)
    if name == "ConfigChange":
        return _settings_change(context, payload, environ)
    tool, arguments = name_at(payload, "tool_name"), object_at(payload, "tool_input")
    call = call_of(context, text_at(payload, "tool_use_id", ""), tool, arguments)
    if name == "PreToolUse":
        return call
    if name == "PreSkillShellCommand":
        return Call(context, call.id, tool, arguments, call.request, reports=False)
    if name == "PostToolUse":
        return result_of(call, payload.get("tool_response"))
    error = plain_text(payload.get("error"))
    # An MCP server words its own errors, so it could pose as a refusal.
    return failure_of(call, error, refused="mcp_server" not in payload and reports_refusal(error))


def reply(payload: Payload, event: Event | None, outcome: Outcome) -> Reply:
    if guest := guest_of(payload):
        return agent_named(guest).reply(payload, event, outcome)
    decision = outcome.decision
    if isinstance(event, SettingsChange) and decision.verdict is not Verdict.ALLOW:
        return Reply(stderr=decision.reason, code=2)
    name = payload.get("hook_event_name")
    specific: dict[str, Any] = {}
    notes = [outcome.context]
    if isinstance(event, Call):
        specific = permission_of(decision, askable=name == "PreToolUse")
    elif isinstance(event, Result) and (text := outcome.replacement or outcome.preface):
        if event.replaceable:
            response = payload.get("tool_response")
            specific["updatedToolOutput"] = rewritten(event.call, response, text, keep=not outcome.replacement)
        else:
            notes.insert(0, text)
    if any(notes) and name not in ("ConfigChange", "PreSkillShellCommand"):
        specific["additionalContext"] = "\n".join(filter(None, notes))
    return json_reply(hookSpecificOutput=specific and {"hookEventName": name, **specific}, systemMessage=outcome.notice)


def history(event: Event) -> History | None:
    if event.context.agent != "claude":
        return agent_named(event.context.agent).history(event)
    from guardhook.agents import claude_transcript
    from guardhook.agents.transcripts import history_from

    return history_from(event, claude_transcript)


def guest_of(payload: Payload) -> str:
    """Copilot and Cursor also run the hooks in Claude Code's settings, with payloads of their own."""
    if "cursor_version" in payload:
        return "cursor"
    if "timestamp" in payload and not payload.keys() & {"transcript_path", "tool_use_id", "permission_mode"}:
        return "copilot"
    return ""


def result_of(call: Call, response: object) -> Result:
    return Result(call, text_of(call, response), replaceable=can_rewrite(call, response))


def reports_refusal(error: str) -> bool:
    return error.removeprefix("Error: ").startswith(_REFUSALS)


def _settings_change(context: Context, payload: Payload, environ: Mapping[str, str]) -> SettingsChange | None:
    from guardhook.agents.registrations import change_drops_hook

    path, source = text_at(payload, "file_path", ""), text_at(payload, "source", "")
    if not path or source == "skills":
        return None
    return SettingsChange(context, path, change_drops_hook(path, source, context.cwd, environ))
