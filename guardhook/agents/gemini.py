"""Gemini CLI's hook protocol. A headless run hangs on `ask`, and events do not say which runs are headless."""

import re
from collections.abc import Mapping

from guardhook.agents import Payload, Reply
from guardhook.agents.aliases import one_or_all, run_in, translated_call
from guardhook.agents.dialect import context_of, json_reply, note_reply, start_of
from guardhook.agents.fields import name_at, object_at, text_at
from guardhook.agents.prompts import prompt_of
from guardhook.agents.responses import plain_text
from guardhook.agents.tools import call_of
from guardhook.events import Call, Context, Event, Fetch, History, Result, Search, Shell
from guardhook.verdicts import Outcome, Verdict

_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
_ATTACHED = "\n--- Content from referenced files ---\n"
_WRAPPED = re.compile(r"<untrusted_context[^>\n]*>\n(.*)\n</untrusted_context>", re.DOTALL)


def parse(payload: Payload, environ: Mapping[str, str]) -> Event | None:
    name = name_at(payload, "hook_event_name")
    if name not in ("BeforeTool", "AfterTool", "BeforeAgent", "SessionStart"):
        return None
    context = context_of(payload, "gemini", can_ask=False)
    if name == "BeforeAgent":
        # The text of `@file` mentions is appended to the prompt, but it is not the person's words.
        return prompt_of(context, text_at(payload, "prompt").partition(_ATTACHED)[0])
    if name == "SessionStart":
        return start_of(context, payload)
    call = _call(context, payload)
    if name == "BeforeTool":
        return call
    response = object_at(payload, "tool_response")
    return Result(call, _text(call, response.get("llmContent")), failed=bool(response.get("error")))


def reply(payload: Payload, event: Event | None, outcome: Outcome) -> Reply:
    if not isinstance(event, Call):
        return note_reply(payload, outcome)
    if outcome.decision.verdict is Verdict.ALLOW:
        return json_reply(systemMessage=outcome.notice)
    return json_reply(decision="deny", reason=outcome.decision.reason, systemMessage=outcome.notice)


def history(event: Event) -> History | None:
    return History()


def _call(context: Context, payload: Payload) -> Call:
    name, arguments = name_at(payload, "tool_name"), object_at(payload, "tool_input")
    if payload.get("mcp_context"):
        mcp = object_at(payload, "mcp_context")
        return call_of(context, "", f"mcp__{text_at(mcp, 'server_name')}__{text_at(mcp, 'tool_name')}", arguments)
    if name != "web_fetch":
        return run_in(arguments.get("dir_path"), translated_call(context, "", name, arguments))
    prompt = text_at(arguments, "prompt", "")
    found = (address.rstrip(".,;:!?)>'\"`") for address in _ADDRESS.findall(prompt))
    urls = list(dict.fromkeys(filter(None, (text_at(arguments, "url", ""), *found))))
    request = Fetch(tuple(urls)) if urls else Search(prompt)
    return call_of(context, "", "WebFetch", {**arguments, "url": one_or_all(urls)}, request)


def _text(call: Call, content: object) -> str:
    """Without the client's own wrapping, which would otherwise look like an imitation of it."""
    texts = (plain_text([part]) for part in (content if isinstance(content, list) else [content or ""]))
    text = "\n".join(inner[1] if (inner := _WRAPPED.fullmatch(each)) else each for each in texts)
    return text.removeprefix("Output: ") if isinstance(call.request, Shell) else text
