"""Cursor's hook protocol, written from its documentation. `ask` has no effect on `preToolUse`."""

import json
from collections.abc import Mapping

from guardhook.agents import Payload, Reply
from guardhook.agents.aliases import run_in, translated_call
from guardhook.agents.dialect import failure_of, json_reply
from guardhook.agents.fields import list_at, name_at, object_at, text_at
from guardhook.agents.prompts import prompt_of
from guardhook.agents.responses import plain_text
from guardhook.agents.tools import call_of
from guardhook.events import Call, Content, Context, Edit, EditFiles, Event, History, Result, Shell, Start
from guardhook.verdicts import Outcome, Verdict

_EVENTS = ("preToolUse", "postToolUse", "postToolUseFailure", "beforeReadFile", "beforeSubmitPrompt", "sessionStart")


def parse(payload: Payload, environ: Mapping[str, str]) -> Event | None:
    name = name_at(payload, "hook_event_name")
    if name not in _EVENTS:
        return None
    roots = list_at(payload, "workspace_roots", str) if payload.get("workspace_roots") else [""]
    context = Context(
        name_at(payload, "conversation_id"), roots[0] or text_at(payload, "cwd", ""), "cursor", can_ask=False
    )
    if name == "sessionStart":
        return Start(context, fresh=True)
    if name == "beforeSubmitPrompt":
        return prompt_of(context, text_at(payload, "prompt"))
    if name == "beforeReadFile":  # the only event that holds the file's text
        return Content(context, text_at(payload, "content", ""), name_at(payload, "file_path"))
    call = _call(context, payload)
    if name == "preToolUse":
        return call
    if name == "postToolUseFailure":
        error = plain_text(payload.get("error_message"))
        return failure_of(call, error, refused=payload.get("failure_type") == "permission_denied")
    return Result(call, _text(call, payload.get("tool_output")), replaceable=call.tool.startswith("mcp__"))


def reply(payload: Payload, event: Event | None, outcome: Outcome) -> Reply:
    name, decision = payload.get("hook_event_name"), outcome.decision
    if name in ("preToolUse", "beforeReadFile"):
        if decision.verdict is not Verdict.ALLOW:
            return json_reply(permission="deny", user_message=decision.reason, agent_message=decision.reason)
        return json_reply(permission="allow")  # under `failClosed`, silence blocks the call
    if name == "beforeSubmitPrompt":
        return json_reply(**{"continue": True})
    notes, output = [outcome.replacement or outcome.preface, outcome.context], None
    if isinstance(event, Result) and event.replaceable and notes[0]:
        text = outcome.replacement or f"{outcome.preface}\n{event.text}"
        notes, output = notes[1:], {"content": [{"type": "text", "text": text}]}
    return json_reply(updated_mcp_tool_output=output, additional_context="\n".join(filter(None, notes)))


def history(event: Event) -> History | None:
    return History()


def _call(context: Context, payload: Payload) -> Call:
    name, call_id = name_at(payload, "tool_name"), text_at(payload, "tool_use_id", "")
    arguments = object_at({"tool_input": _decoded(payload.get("tool_input"))}, "tool_input")
    if name.startswith("MCP:"):
        server, _, tool = name.removeprefix("MCP:").rpartition(":")
        server = server or text_at(payload, "mcp_server_name", "cursor")
        return call_of(context, call_id, f"mcp__{server}__{tool}", arguments)
    call = translated_call(context, call_id, name, arguments)
    if name == "Delete":
        removal = EditFiles((Edit(text_at(call.arguments, "file_path"), delete=True),))
        return call_of(context, call_id, "Edit", call.arguments, removal)
    return run_in(arguments.get("working_directory") or arguments.get("cwd") or payload.get("cwd"), call)


def _text(call: Call, output: object) -> str:
    output = _decoded(output)
    if isinstance(call.request, Shell) and isinstance(output, dict):
        return "\n".join(value for value in output.values() if isinstance(value, str) and value)
    return plain_text(output)


def _decoded(value: object) -> object:
    """Results, and some inputs, come as JSON inside a string."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
