import json
import subprocess

import pytest

from guardhook import worker
from guardhook.agents import AGENT_NAMES
from guardhook.agents.canary import shell_events
from guardhook.agents.registrations import registered_in, registered_option
from tests.support.hook_line import eventually
from tests.support.user import User, write

THEIRS = {"model": "m", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}


@pytest.fixture
def user(tmp_path):
    return User(tmp_path / "it's my $HOME", tmp_path / "project")


@pytest.mark.parametrize("agent", AGENT_NAMES)
def test_install_proves_the_hold(user, agent):
    assert "  held  " in user.run("install", "--agent", agent)
    assert len({found.line for found in registered_in(agent, json.loads(user.settings(agent).read_text()))}) == 1


def test_install_twice_then_uninstall(user):
    write(user.settings(), THEIRS)
    user.run("install")
    once = user.settings().read_bytes()
    assert "already registered" in user.run("install")
    assert user.settings().read_bytes() == once
    assert [json.loads(file.read_text()) for file in user.settings().parent.glob("*.bak")] == [THEIRS]
    assert user.run("sessions", "--json") == ""
    user.run("uninstall")
    assert json.loads(user.settings().read_text()) == THEIRS
    assert "not registered" in user.run("uninstall")


def test_project_scope_leaves_the_users_settings_alone(user):
    user.run("install", "--scope", "project")
    assert (user.project / ".claude/settings.json").exists() and not user.settings().exists()


@pytest.mark.parametrize(("text", "cause"), [('{"a": 1,}', "line 1"), ('{"hooks": {"PreToolUse": {}}}', "a list")])
def test_a_file_that_makes_no_sense_is_left_alone(user, text, cause):
    write(user.settings(), text)
    said = user.run("install", status=1)
    assert cause in said and str(user.settings()) in said
    assert user.settings().read_text() == text


def test_it_names_the_other_agents_that_it_finds(user):
    (user.home / ".gemini").mkdir()
    said = user.run("install")
    assert "guardhook install --agent gemini" in said and "codex" not in said


def test_it_says_when_the_agent_will_not_call_the_hook(user):
    assert "until you approve them" in user.run("install", "--agent", "codex")


@pytest.mark.parametrize(
    ("config", "status"), [('preset = "observe"', 0), ("[rules]\nsensitive_data_egress = 'allow'", 1)]
)
def test_a_config_that_does_not_stop_the_attack(user, config, status):
    assert "not held" in user.run("install", *user.configure(config), status=status)


@pytest.mark.skipif("sys.platform == 'win32'", reason="no worker there")
def test_uninstall_stops_the_worker(user):
    user.run("install", "--state-dir", state := user.home / "state")
    line = next(registered_in("claude", json.loads(user.settings().read_text()))).line
    subprocess.run(line, shell=True, input=json.dumps(shell_events("claude", "s", "/", "ls", "")[0]), env={}, text=True)
    eventually(lambda: worker.status(state).running)
    assert "Stopped the worker" in user.run("uninstall")
    assert not worker.status(state).running


def test_an_upgrade_and_the_other_commands_follow_the_registered_config_and_store(user):
    state = user.home / "elsewhere"
    user.run("install", *user.configure('preset = "strict"\nhook.worker = false'), "--state-dir", state)
    assert "already registered" in user.run("install")
    assert 'preset = "strict"' in user.run("config") and f"state: {state}" in user.run("config")
    assert str(state) in user.run("sessions")
    user.run("uninstall")
    assert 'preset = "balanced"' in user.run("config") and str(state) not in user.run("sessions")


def test_paths_from_another_machine_are_not_kept(user):
    user.run("install", *user.configure(""), "--state-dir", user.home / "elsewhere")
    user.settings().write_text(user.settings().read_text().replace(user.home.name, "gone"))
    user.run("install")
    assert "gone" not in user.settings().read_text()


def test_the_folder_of_the_config_is_made_so_that_an_editor_can_save_it(user):
    user.run("install")
    line = next(registered_in("claude", json.loads(user.settings().read_text()))).line
    assert registered_option(line, "--config").parent.is_dir()
