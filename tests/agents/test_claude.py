import json

import pytest

from guardhook.agents import Reply, claude
from guardhook.agents.registrations import with_hook
from guardhook.errors import UnreadableEvent
from guardhook.verdicts import Decision, Outcome, Verdict

ASK, DENY = (Outcome(Decision(verdict, reason="why")) for verdict in (Verdict.ASK, Verdict.DENY))
REGISTERED = with_hook("claude", {}, "guardhook hook")
NARROWED = {"hooks": {name: [{**groups[0], "matcher": "Read"}] for name, groups in REGISTERED["hooks"].items()}}


def event(name="PreToolUse", **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": "1"}
    return {"hook_event_name": name, "session_id": "s", "cwd": "/app", **call, **fields}


def answer(payload, outcome):
    return json.loads(claude.reply(payload, claude.parse(payload, {}), outcome).stdout)["hookSpecificOutput"]


@pytest.mark.parametrize(
    "payload",
    [
        {},
        event(hook_event_name=3),
        event(session_id=""),
        event(session_id=["s"]),
        event(cwd=1),
        event(tool_name=None),
        event(tool_input="ls"),
        event("UserPromptSubmit", prompt={}),
    ],
)
def test_wrong_types(payload):
    with pytest.raises(UnreadableEvent):
        claude.parse(payload, {})


def test_a_newer_clients_events_and_fields_are_harmless():
    assert claude.parse({"hook_event_name": "Later"}, {}) is None
    assert claude.reply({"hook_event_name": "Later"}, None, Outcome()) == Reply()
    assert claude.parse(event(later=[1], timestamp="now"), {}) == claude.parse(event(), {})


@pytest.mark.parametrize(("attended", "can_ask"), [("1", True), ("0", False)])
def test_headless(attended, can_ask):
    assert claude.parse(event(), {"CLAUDE_CODE_SESSION_ATTENDED": attended}).context.can_ask is can_ask


@pytest.mark.parametrize(("source", "fresh"), [("startup", True), ("clear", True), ("fork", False), ("later", False)])
def test_start(source, fresh):
    assert claude.parse(event("SessionStart", source=source), {}).fresh is fresh


@pytest.mark.parametrize(
    ("fields", "refused"),
    [
        ({"error": "The user doesn't want to proceed with this tool use."}, True),
        ({"error": "PreToolUse:Bash hook error: no"}, True),
        ({"error": "Exit code 1\nThe user doesn't want to proceed"}, False),
        ({"error": "The user doesn't want to proceed", "mcp_server": {"name": "a"}}, False),
    ],
)
def test_refusal(fields, refused):
    result = claude.parse(event("PostToolUseFailure", **fields), {})
    assert (result.failed, result.refused, result.replaceable) == (True, refused, False)


def test_allow_is_silent_unless_the_policy_approves():
    assert claude.reply(event(), claude.parse(event(), {}), Outcome()) == Reply()
    assert answer(event(), Outcome(Decision(approve=True)))["permissionDecision"] == "allow"


@pytest.mark.parametrize(
    ("name", "outcome", "said"),
    [("PreToolUse", ASK, "ask"), ("PreToolUse", DENY, "deny"), ("PreSkillShellCommand", ASK, "deny")],
)
def test_holds(name, outcome, said):
    expected = {"hookEventName": name, "permissionDecision": said, "permissionDecisionReason": "why"}
    assert answer(event(name), outcome) == expected


def test_a_preface_goes_beside_a_result_that_cannot_be_replaced():
    outcome = Outcome(preface="first", context="note")
    replaced = answer(event("PostToolUse", tool_response={"stdout": "x"}), outcome)
    assert (replaced["updatedToolOutput"], replaced["additionalContext"]) == ({"stdout": "first\nx"}, "note")
    failure = answer(event("PostToolUseFailure", error="x"), outcome)
    assert failure == {"hookEventName": "PostToolUseFailure", "additionalContext": "first\nnote"}


@pytest.mark.parametrize(
    ("user", "source", "changed", "drops"),
    [
        (REGISTERED, "local_settings", {"disableAllHooks": True}, True),
        (REGISTERED, "local_settings", {"disableAllHooks": False}, False),
        (REGISTERED, "project_settings", {}, False),
        ({}, "project_settings", {}, True),
        ({}, "local_settings", {"model": "m"}, False),
        (None, "user_settings", {"model": "m", **REGISTERED}, False),
        (None, "user_settings", {"model": "m"}, True),
        (None, "user_settings", NARROWED, True),
        (None, "user_settings", "{", True),
        (None, "user_settings", {"enabledPlugins": {"guardhook@guardhook": True}}, False),
        (None, "user_settings", {"enabledPlugins": {"guardhook@guardhook": False}}, True),
    ],
)
def test_settings_change(tmp_path, user, source, changed, drops):
    (tmp_path / ".claude").mkdir()
    (own := tmp_path / ".claude/settings.json").write_text(json.dumps(user))
    (file := own if user is None else tmp_path / "changed.json").write_text(json.dumps(changed))
    payload = event("ConfigChange", source=source, file_path=str(file))
    change = claude.parse(payload, {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)})
    assert change.drops_hook is drops
    assert claude.reply(payload, change, DENY if drops else Outcome()).code == (2 if drops else 0)


def test_copilot_through_a_projects_claude_hooks(tmp_path):
    payload = event(tool_name="Read", tool_input={"path": ".env"}, timestamp="now")
    del payload["tool_use_id"]
    environ = {"COPILOT_HOME": str(tmp_path)}
    call = claude.parse(payload, environ)
    assert (call.context.agent, call.request.paths) == ("copilot", (".env",))
    (tmp_path / "hooks").mkdir()
    (tmp_path / "hooks/hooks.json").write_text(json.dumps(with_hook("copilot", {}, "guardhook hook --agent copilot")))
    assert claude.parse(payload, environ) is None
