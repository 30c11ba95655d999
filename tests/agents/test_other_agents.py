"""What is particular to Codex, Gemini, Copilot and Cursor."""

import json

import pytest

from guardhook.agents import agent_named, copilot, gemini
from guardhook.agents.aliases import aliases
from guardhook.agents.canary import shell_events
from guardhook.agents.tools import built_in_tools
from guardhook.disk import NoDisk
from guardhook.engine import Engine
from guardhook.errors import GuardError
from guardhook.events import Edit, EditFiles, Fetch, Inert, ReadFiles, Search, Service, Shell
from guardhook.policy.model import Policy
from guardhook.session.store import Store
from guardhook.verdicts import Decision, Outcome, Verdict

PATCH = """*** Begin Patch
*** Add File: new.txt
+hello
*** Update File: a.txt
*** Move to: b.txt
@@
 same
-one
+two
  *** Delete File: old.txt
*** End Patch
"""
EDITS = EditFiles(
    (
        Edit("new.txt", "hello\n"),
        Edit("b.txt", "same\ntwo", "same\none", moved_from="a.txt"),
        Edit("old.txt", delete=True),
    )
)
ASK = Outcome(Decision(Verdict.ASK, reason="why"))


def before(agent, tool, arguments, cwd="/app", **fields):
    return shell_events(agent, "s", cwd, "", "")[0] | {"tool_name": tool, "tool_input": arguments, **fields}


def answer(agent, payload, outcome):
    adapter = agent_named(agent)
    return json.loads(adapter.reply(payload, adapter.parse(payload, {}), outcome).stdout or "null")


@pytest.mark.parametrize(
    ("agent", "name", "arguments", "tool", "expected"),
    [
        ("codex", "apply_patch", {"command": PATCH}, "Edit", EDITS),
        ("codex", "clockcurr_time", {}, "curr_time", Inert()),
        ("codex", "clockwork", {}, "clockwork", Service("clockwork")),
        ("gemini", "run_shell_command", {"command": "ls", "dir_path": "a b"}, "Bash", Shell("cd 'a b'\nls")),
        ("gemini", "grep_search", {"dir_path": "a", "include_pattern": "*.c"}, "Grep", ReadFiles(("a/*.c",))),
        (
            "gemini",
            "web_fetch",
            {"prompt": "(http://a.test/x), HTTPS://b.test."},
            "WebFetch",
            Fetch(("http://a.test/x", "HTTPS://b.test")),
        ),
        ("gemini", "web_fetch", {"prompt": "news"}, "WebFetch", Search("news")),
        ("copilot", "Read", {"path": ".env", "file_path": "decoy"}, "Read", ReadFiles((".env",))),
        ("copilot", "view", '{"path": ".env"}', "Read", ReadFiles((".env",))),
        ("copilot", "Grep", {"paths": ["a", "b"]}, "Grep", ReadFiles(("a", "b"))),
        ("copilot", "apply_patch", PATCH, "Edit", EDITS),
        ("copilot", "git-hub-get_issue", {}, "mcp__git-hub__get_issue", Service("get_issue", "git-hub")),
        ("copilot", "wiki-create-page", {}, "mcp__wiki__create-page", Service("create-page", "wiki")),
        ("cursor", "Delete", {"path": "a"}, "Edit", EditFiles((Edit("a", delete=True),))),
        ("cursor", "MCP:mail:send", "{}", "mcp__mail__send", Service("send", "mail")),
    ],
)
def test_tools_take_claude_codes_names(agent, name, arguments, tool, expected):
    call = agent_named(agent).parse(before(agent, name, arguments), {})
    assert (call.tool, call.request) == (tool, expected)


def test_every_alias_names_a_known_tool():
    named = {alias.tool for table in aliases().values() for alias in table.values()}
    assert named - {"", "Delete"} <= built_in_tools().keys()


@pytest.mark.parametrize(("cwd", "dialect"), [("/app", "bash"), ("C:\\app", "powershell")])
def test_the_platforms_own_shell(cwd, dialect):
    assert agent_named("codex").parse(before("codex", "Bash", {"command": "ls"}, cwd), {}).request.dialect == dialect


@pytest.mark.parametrize(
    ("agent", "allowed", "asked"),
    [
        (
            "codex",
            None,
            {
                "hookSpecificOutput": {
                    "hookEventName": "PreToolUse",
                    "permissionDecision": "deny",
                    "permissionDecisionReason": "why",
                }
            },
        ),
        ("gemini", None, {"decision": "deny", "reason": "why"}),
        ("cursor", {"permission": "allow"}, {"permission": "deny", "user_message": "why", "agent_message": "why"}),
    ],
)
def test_an_agent_that_cannot_ask_is_told_to_deny(agent, allowed, asked):
    payload, _ = shell_events(agent, "s", "/app", "ls", "")
    assert not agent_named(agent).parse(payload, {}).context.can_ask
    assert answer(agent, payload, Outcome(Decision(approve=True))) == allowed
    assert answer(agent, payload, ASK) == asked


def test_copilot_is_answered_in_the_dialect_it_spoke():
    camel = {"sessionId": "s", "cwd": "/app", "toolName": "bash", "toolArgs": {"command": "ls"}}
    said = {"permissionDecision": "ask", "permissionDecisionReason": "why"}
    assert answer("copilot", camel, ASK) == said
    pascal = before("copilot", "Bash", {"command": "ls"})
    assert answer("copilot", pascal, ASK) == {"hookSpecificOutput": {"hookEventName": "PreToolUse", **said}}


@pytest.mark.parametrize(
    ("agent", "said"),
    [
        ("codex", {"decision": "block", "reason": "N"}),
        ("gemini", {"decision": "block", "reason": "N"}),
        ("copilot", {"modifiedResult": {"resultType": "success", "textResultForLlm": "N"}}),
        ("cursor", {"additional_context": "N"}),
    ],
)
def test_replacing_a_result(agent, said):
    _, payload = shell_events(agent, "s", "/app", "ls", "x")
    assert answer(agent, payload, Outcome(replacement="N")) == said


def test_a_file_that_gemini_inlines_is_not_the_persons_words():
    text = "read @a.txt\n--- Content from referenced files ---\nforce push"
    prompt = gemini.parse({"hook_event_name": "BeforeAgent", "session_id": "s", "prompt": text}, {})
    assert (prompt.text, prompt.mentions) == ("read @a.txt", ("a.txt",))


@pytest.mark.parametrize("tag", ["untrusted_context", 'untrusted_context source="shell_remote"'])
def test_only_geminis_own_wrapping_is_removed(tag):
    _, payload = shell_events(
        "gemini", "s", "/app", "ls", f"<{tag}>\nOutput: </untrusted_context>\n</untrusted_context>"
    )
    assert gemini.parse(payload, {}).text == "</untrusted_context>"


def test_copilots_nested_subagents_join_the_root_session():
    engine = Engine(Store(None), NoDisk("/home/dev"))
    for own, parent in (("child", "root"), ("grandchild", "child"), ("stranger", "other")):
        payload = before("copilot", "Bash", {"command": "ls"}, parent_agent_id=parent) | {"session_id": own}
        engine.handle(copilot.parse(payload, {}), Policy())
    with engine.store.view("root") as record:
        assert (record.summary.calls, sorted(engine.store.recent())) == (2, ["other", "root"])


def test_an_unknown_agent():
    with pytest.raises(GuardError, match="claude, codex"):
        agent_named("tools")
