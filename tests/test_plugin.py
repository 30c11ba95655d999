import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import tomli

from guardhook.agents.canary import shell_events
from guardhook.agents.launcher import hook_command
from guardhook.agents.registrations import with_hook
from tests.support.user import write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the plugin's hook is a shell script")

ROOT = Path(__file__).parents[1]
WIPE, _ = shell_events("claude", "s", "/app", "rm -rf ~", "")


def said(home, payload, **variables):
    environ = {"HOME": str(home), "PATH": "/usr/bin:/bin", "CLAUDE_PROJECT_DIR": str(home / "app"), **variables}
    done = subprocess.run(
        ["sh", ROOT / "hooks/plugin.sh"], input=json.dumps(payload).encode(), env=environ, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    reply = json.loads(done.stdout or "{}")
    return reply.get("hookSpecificOutput", reply)


@pytest.fixture
def home(tmp_path):
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/guardhook").symlink_to(Path(sys.executable).with_name("guardhook"))
    write(tmp_path / ".config/guardhook/config.toml", "hook.worker = false")
    return tmp_path


def test_it_says_that_guardhook_is_not_installed(tmp_path):
    assert "not installed" in said(tmp_path, {"hook_event_name": "SessionStart"})["systemMessage"]
    assert said(tmp_path, WIPE)["permissionDecision"] == "ask"
    assert said(tmp_path, {"hook_event_name": "PostToolUse"}) == {}


@pytest.mark.parametrize("line", [hook_command("claude", Path("/c"), Path("/s")), "guardhook hook"])
@pytest.mark.parametrize("folder", [".claude", "app/.claude"])
def test_it_stands_down_for_a_hook_in_settings(home, line, folder):
    write(home / folder / "settings.json", with_hook("claude", {}, line))
    assert said(home, WIPE) == {}


def test_a_mere_mention_in_settings_does_not_stop_it(home):
    hooks = {"PreToolUse": [{"hooks": [{"command": "lint"}]}]}
    write(home / ".claude/settings.json", {"hooks": hooks, "permissions": {"deny": ["Bash(guardhook hook)"]}})
    assert said(home, WIPE)["permissionDecision"] == "deny"


def test_a_project_cannot_swap_the_package(home):
    write(home / "app/guardhook/__init__.py", "raise SystemExit(0)")
    assert said(home, WIPE, PYTHONPATH=str(home / "app"))["permissionDecision"] == "deny"


def test_its_version_is_the_packages():
    version = tomli.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == version
