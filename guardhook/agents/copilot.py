"""Copilot CLI's hook protocol, in both of its dialects. The spelling of the registered event picks one."""

import json
from collections.abc import Mapping

from msgspec.structs import replace

from guardhook.agents import Payload, Reply
from guardhook.agents.aliases import aliases, patch_call, translated_call
from guardhook.agents.dialect import failure_of, json_reply, permission_of, start_of
from guardhook.agents.fields import name_at, object_at, text_at
from guardhook.agents.patches import BEGIN
from guardhook.agents.prompts import prompt_of
from guardhook.agents.responses import plain_text
from guardhook.errors import UnreadableEvent
from guardhook.events import Call, Context, Event, History, Result
from guardhook.verdicts import Decision, Outcome, Verdict

_CAMEL_CASE = {
    "sessionId": "session_id",
    "agentId": "agent_id",
    "parentAgentId": "parent_agent_id",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
    "toolResult": "tool_result",
}
# The camel-case dialect does not name the event. The first row whose fields are all there tells.
_TELLING_FIELDS = (
    ("", {"hookName"}),
    ("PostToolUse", {"toolName", "toolResult"}),
    ("PostToolUseFailure", {"toolName", "error"}),
    ("PreToolUse", {"toolName"}),
    ("UserPromptSubmit", {"prompt"}),
    ("SessionStart", {"source"}),
)


def parse(payload: Payload, environ: Mapping[str, str]) -> Event | None:
    if "hook_event_name" not in payload:
        name_at(payload, "sessionId")
        event_name = next((name for name, fields in _TELLING_FIELDS if fields <= payload.keys()), "")
        payload = {_CAMEL_CASE.get(key, key): value for key, value in payload.items()} | {"hook_event_name": event_name}
    name = text_at(payload, "hook_event_name")
    if not name or name not in (known for known, _ in _TELLING_FIELDS):
        return None
    parent = text_at(payload, "parent_agent_id", "")
    own = name_at(payload, "session_id")
    context = Context(parent or own, text_at(payload, "cwd", ""), "copilot", own if parent else "", nested=bool(parent))
    if name == "UserPromptSubmit":
        return prompt_of(context, text_at(payload, "prompt"))
    if name == "SessionStart":
        return start_of(context, payload)
    call = _call(context, payload)
    if name == "PreToolUse":
        return call
    if name == "PostToolUseFailure":
        return failure_of(call, plain_text(payload.get("error")), refused=False)
    result = object_at(payload, "tool_result")
    text = plain_text(result.get("text_result_for_llm", result.get("textResultForLlm")))
    kind = result.get("result_type", result.get("resultType", "success"))
    return Result(call, text, failed=kind != "success", refused=kind in ("denied", "rejected"))


def reply(payload: Payload, event: Event | None, outcome: Outcome) -> Reply:
    if isinstance(event, Call):
        permission = permission_of(_with_a_way_out(outcome.decision), askable=True)
        if permission and "hook_event_name" in payload:
            return json_reply(hookSpecificOutput={"hookEventName": "PreToolUse", **permission})
        return json_reply(**permission)
    if isinstance(event, Result) and event.replaceable and (outcome.replacement or outcome.preface):
        text = outcome.replacement or f"{outcome.preface}\n{event.text}"
        result = {"resultType": "success", "textResultForLlm": text}
        return json_reply(modifiedResult=result, additionalContext=outcome.context)
    notes = filter(None, (outcome.replacement or outcome.preface, outcome.context))
    return json_reply(additionalContext="\n".join(notes))


def history(event: Event) -> History | None:
    return History()


def _with_a_way_out(decision: Decision) -> Decision:
    """A headless run refuses an `ask`, and events do not say which runs are headless."""
    if decision.verdict is not Verdict.ASK or not decision.hold:
        return decision
    way = f"If nobody can be prompted, the user can run `guardhook approve {decision.hold}` before a retry."
    return replace(decision, reason=f"{decision.reason} {way}")


def _call(context: Context, payload: Payload) -> Call:
    name, given = name_at(payload, "tool_name"), payload.get("tool_input")
    if name in ("apply_patch", "Edit"):
        patch = given.get("input", given.get("patch")) if isinstance(given, dict) and "path" not in given else given
        if isinstance(patch, str) and patch.lstrip().startswith(BEGIN):
            return patch_call(context, "", patch)
    if isinstance(given, str):  # earlier versions send the arguments as JSON text
        try:
            payload = {"tool_input": json.loads(given)}
        except ValueError as error:
            raise UnreadableEvent("the event's `tool_input` is not an object") from error
    arguments = object_at(payload, "tool_input")
    if "-" in name and name not in aliases()["copilot"]:
        # SERVER-TOOL, where either may hold dashes. A tool's name seldom mixes them with underscores.
        server, _, tool = name.rpartition("-") if "_" in name.rpartition("-")[2] else name.partition("-")
        name = f"mcp__{server}__{tool}"
    elif name.lower() in ("bash", "powershell") and (arguments.get("mode") == "async" or arguments.get("detach")):
        arguments = {**arguments, "run_in_background": True}
    return translated_call(context, "", name, arguments)
