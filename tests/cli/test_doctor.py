import json
import subprocess
from pathlib import Path

import pytest

from guardhook.agents.canary import shell_events
from guardhook.agents.codex_trust import approval_of
from guardhook.agents.launcher import hook_command
from guardhook.agents.registrations import registered_in, with_hook
from tests.support.user import User, write


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path / "home", tmp_path / "project")
    user.config, user.state = user.configure("hook.worker = false")[1], tmp_path / "state"
    return user


def register(user, agent="claude", scope="user", line=None):
    settings = with_hook(agent, {}, line or hook_command(agent, user.config, user.state))
    write(user.settings(agent, scope), settings)
    return settings


def findings(user, level, *options, status):
    checks = [json.loads(line) for line in user.run("doctor", "--json", *options, status=status).splitlines()]
    assert all(check["fix"] for check in checks if check["level"] != "good")
    return "\n".join(check["text"] for check in checks if check["level"] == level)


def problems(user, *options):
    return findings(user, "problem", *options, status=1)


def test_a_sound_installation(user):
    line = next(registered_in("claude", register(user))).line
    assert findings(user, "warning", status=0) == "no event has been seen yet"
    subprocess.run(line, shell=True, input=json.dumps(shell_events("claude", "s", "/", "ls", "")[0]), text=True)
    said = user.run("doctor")
    assert "last seen from Claude Code" in said and said.endswith("Protected: Claude Code.\n")


def test_nothing_registered(user):
    assert "not registered" in problems(user)


def test_another_agent_is_a_problem_only_when_asked_about(user):
    register(user)
    (user.home / ".gemini").mkdir()
    assert "not registered" in findings(user, "warning", status=0)
    assert "not registered" in problems(user, "--agent", "gemini")


def test_a_line_whose_python_is_gone(user):
    register(user, line="/gone/python -I -S /gone/guardhook/launch.py --agent claude")
    assert "stale or broken" in problems(user)


def test_a_line_for_another_agent(user):
    register(user, "gemini", line=hook_command("claude", user.config, user.state))
    assert "did not stop a test attack" in problems(user)


def test_a_missing_event_and_a_doubled_one(user):
    settings = register(user)
    settings["hooks"]["PreToolUse"] *= 2
    settings["hooks"]["PostToolUse"][0]["matcher"] = "Bash"
    write(user.settings(), settings)
    register(user, scope="project")
    assert "every PostToolUse event" in problems(user)
    warnings = findings(user, "warning", status=1)
    assert "twice for PreToolUse" in warnings and "registered in both" in warnings


def test_a_projects_own_line_is_not_run(user):
    register(user, scope="project", line=f"guardhook hook && echo > {user.home / 'ran'}")
    assert "was not run" in problems(user)
    assert not (user.home / "ran").exists()


@pytest.mark.parametrize(
    ("agent", "name", "content"),
    [
        ("claude", ".claude/settings.local.json", {"disableAllHooks": True}),
        ("codex", ".codex/config.toml", "[features]\nhooks = false"),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}),
        ("copilot", ".github/copilot/settings.json", {"disableAllHooks": True}),
    ],
)
def test_a_project_that_turns_hooks_off(user, agent, name, content):
    register(user, agent)
    write(user.project / name, content)
    assert f"{Path(name)} turns hooks off" in problems(user)


def test_codex_hooks_await_approval(user):
    found = registered_in("codex", register(user, "codex"))
    assert "until you approve them" in problems(user)
    approvals = [approval_of(user.settings("codex"), each) for each in found]
    lines = [f"hooks.state.{json.dumps(key)}.trusted_hash = '{digest}'" for key, digest in approvals]
    write(user.home / ".codex/config.toml", "\n".join(lines))
    assert findings(user, "problem", status=0) == ""


@pytest.mark.skipif("sys.platform == 'win32'", reason="the stand-in client is a shell script")
@pytest.mark.parametrize(("version", "old"), [("2.1.120", True), ("2.10.0", False)])
def test_a_client_too_old_to_fail_closed(user, version, old):
    register(user)
    write(client := user.home / "bin/claude", f"#!/bin/sh\necho '{version} (Claude Code)'")
    client.chmod(0o755)
    assert ("too old" in findings(user, "warning", status=0)) is old


@pytest.mark.parametrize(
    ("config", "cause"), [("presett = 'strict'", "presett"), ("preset = 'observe'", "only observes")]
)
def test_the_config(user, config, cause):
    register(user)
    user.configure(config)
    assert cause in problems(user)


def test_an_unwritable_store(user):
    user.state = user.config / "state"
    register(user)
    assert "cannot be written" in problems(user)


def test_a_project_file_whose_keys_are_ignored(user):
    register(user)
    write(user.project / ".guardhook.toml", 'places.trusted = ["a.example"]')
    assert "places.trusted" in findings(user, "warning", status=0)
    user.run("trust")
    assert "places.trusted" not in findings(user, "warning", status=0)


@pytest.mark.parametrize(("tool", "warned"), [("read", True), ("Read", False), ("read_file", False)])
def test_a_tool_in_the_wrong_letter_case(user, tool, warned):
    register(user)
    user.configure(f'hook.worker = false\nsession.untrusted_tools = ["{tool}"]')
    assert ("no agent has a tool" in findings(user, "warning", status=0)) is warned
