"""Codex CLI's hook protocol. It runs the call on `ask`, and ignores a reply that has a key it does not know."""

from collections.abc import Mapping

from guardhook.agents import Payload, Reply
from guardhook.agents.aliases import aliases, patch_call, translated_call
from guardhook.agents.dialect import context_of, json_reply, note_reply, start_of
from guardhook.agents.fields import name_at, object_at, text_at
from guardhook.agents.prompts import prompt_of
from guardhook.agents.responses import plain_text
from guardhook.events import Call, Context, Event, History, Result
from guardhook.verdicts import Outcome, Verdict

# Codex joins a built-in's namespace to its name with no separator.
_NAMESPACES = ("collaboration", "multi_agent_v1", "message_user", "clock", "goals")


def parse(payload: Payload, environ: Mapping[str, str]) -> Event | None:
    name = name_at(payload, "hook_event_name")
    if name not in ("PreToolUse", "PostToolUse", "UserPromptSubmit", "SessionStart"):
        return None
    context = context_of(payload, "codex", can_ask=False)
    if name == "UserPromptSubmit":
        return prompt_of(context, text_at(payload, "prompt"))
    if name == "SessionStart":
        return start_of(context, payload)
    tool, arguments = name_at(payload, "tool_name"), object_at(payload, "tool_input")
    call = codex_call(context, text_at(payload, "tool_use_id", ""), tool, arguments)
    return call if name == "PreToolUse" else Result(call, plain_text(payload.get("tool_response")))


def reply(payload: Payload, event: Event | None, outcome: Outcome) -> Reply:
    if not isinstance(event, Call):
        return note_reply(payload, outcome)
    if outcome.decision.verdict is Verdict.ALLOW:
        return json_reply(systemMessage=outcome.notice)
    denial = {"permissionDecision": "deny", "permissionDecisionReason": outcome.decision.reason}
    return json_reply(hookSpecificOutput={"hookEventName": "PreToolUse", **denial})


def history(event: Event) -> History | None:
    from guardhook.agents import codex_transcript
    from guardhook.agents.transcripts import history_from

    return history_from(event, codex_transcript)


def codex_call(context: Context, call_id: str, tool: str, arguments: Payload) -> Call:
    if tool == "apply_patch":
        return patch_call(context, call_id, text_at(arguments, "command"))
    bare = (tool.removeprefix(namespace) for namespace in _NAMESPACES)
    return translated_call(
        context, call_id, next((name for name in bare if name in aliases()["codex"]), tool), arguments
    )
