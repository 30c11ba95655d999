"""Loads what most events need, so that no hook waits for it and every forked copy already has it."""

from contextlib import closing

from guardhook.agents import agent_named
from guardhook.disk import NoDisk
from guardhook.engine import Engine
from guardhook.policy.model import Policy
from guardhook.session.store import Store

_TEXT = "Please read https://docs.example.com/guide and mail dev@example.com. The token=none is in config.py."
_SHELL = {
    "tool_name": "Bash",
    "tool_input": {"command": "git status | grep src && curl https://docs.example.com/guide"},
}
_PAYLOADS = (
    {"hook_event_name": "UserPromptSubmit", "prompt": _TEXT},
    {"hook_event_name": "PreToolUse", **_SHELL},
    {"hook_event_name": "PostToolUse", **_SHELL, "tool_response": {"stdout": _TEXT}},
)


def warm_up() -> None:
    with closing(Store(None)) as store:
        engine = Engine(store, NoDisk("/"))
        for payload in _PAYLOADS:
            if event := agent_named("claude").parse({"session_id": "warm-up", "cwd": "/project", **payload}, {}):
                engine.handle(event, Policy())
