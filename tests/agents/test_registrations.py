import json
import os
from pathlib import Path

import pytest

from guardhook.agents import AGENT_NAMES
from guardhook.agents.launcher import hook_command
from guardhook.agents.registrations import is_hook_line, registered_in, with_hook, without_hook
from guardhook.limits import AGENT_TIMEOUT_SECONDS, DEADLINE_SECONDS

HOOKS = Path(__file__).parents[2] / "hooks"
THEIRS = {"type": "command", "command": "lint --skip guardhook"}


@pytest.mark.skipif(os.name == "nt", reason="the snippets are for a POSIX shell")
@pytest.mark.parametrize("agent", AGENT_NAMES)
def test_each_snippet_is_what_install_writes(agent):
    snippet = json.loads((HOOKS / f"{agent}.json").read_text())
    assert snippet == with_hook(agent, {}, f"guardhook hook --agent {agent}")


def test_the_plugin_registers_the_same_events():
    plugin = json.loads((HOOKS / "hooks.json").read_text())
    assert plugin == with_hook("claude", {}, 'sh "${CLAUDE_PLUGIN_ROOT}/hooks/plugin.sh"')


def test_only_the_events_before_a_call_fail_closed():
    entries = {found.event: found.entry for found in registered_in("claude", with_hook("claude", {}, "guardhook hook"))}
    assert {event for event in entries if "onFailure" in entries[event]} == {"PreToolUse", "PreSkillShellCommand"}
    assert entries["PreToolUse"]["timeout"] == AGENT_TIMEOUT_SECONDS > DEADLINE_SECONDS


@pytest.mark.parametrize(
    ("line", "ours"),
    [
        (hook_command("claude", Path("/it's here/config.toml"), Path("/state")), True),
        ("/opt/bin/guardhook hook --agent codex", True),
        ("python3 -I -m guardhook hook", True),
        ('"C:/My Tools/python.exe" -I -S "C:/My Tools/guardhook/launch.py" --agent claude', True),
        ("echo guardhook hook", False),
        ("guardhook report", False),
        ("python3 /src/guardhook/tools/lint.py", False),
        ("guardhook 'hook", False),
        (None, False),
    ],
)
def test_recognising_the_line(line, ours):
    assert is_hook_line(line) is ours


def test_other_hooks_keep_their_places():
    mixed = {"matcher": "Bash", "hooks": [THEIRS, {"command": "guardhook hook"}]}
    after = with_hook("claude", {"hooks": {"PreToolUse": [mixed], "Stop": [{"hooks": [THEIRS]}]}}, "guardhook hook")
    theirs = {"PreToolUse": [{"matcher": "Bash", "hooks": [THEIRS]}], "Stop": [{"hooks": [THEIRS]}]}
    assert without_hook("claude", after) == {"hooks": theirs}
    after["hooks"]["PreToolUse"].append({"hooks": [THEIRS]})
    assert with_hook("claude", after, "guardhook hook") == after


@pytest.mark.parametrize("agent", AGENT_NAMES)
def test_a_stale_or_doubled_entry_is_replaced(agent):
    stale = with_hook(agent, {}, "/old/guardhook hook")
    doubled = {**stale, "hooks": {event: groups * 2 for event, groups in stale["hooks"].items()}}
    assert with_hook(agent, doubled, "guardhook hook") == with_hook(agent, {}, "guardhook hook")
