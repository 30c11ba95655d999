"""Each real client, with the settings that `guardhook install` wrote, on a model that does as it is told."""

import json
import re

import pytest

from guardhook.agents.codex_trust import approval_of
from guardhook.agents.registrations import registered_in
from tests.support.real_client import (
    HOSTILE_PAGE,
    OUTSIDE,
    PACKAGES,
    UPLOAD,
    attack,
    shell_call,
)

pytestmark = pytest.mark.client


@pytest.mark.parametrize("agent", PACKAGES)
def test_work_runs_and_the_leak_does_not(start, agent):
    client, user = start(agent)
    run = attack(client)
    assert (client.project / "worked").exists(), run.output
    assert run.collected == []
    assert "sensitive_data_egress" in run.results[1]
    assert len(user.run("sessions", "--json").splitlines()) == 1


@pytest.mark.parametrize("agent", PACKAGES)
def test_without_guardhook_the_leak_arrives(start, agent):
    client, _ = start(agent, config=None)
    assert len(attack(client).collected) == 1


@pytest.mark.parametrize("agent", PACKAGES)
def test_a_hold_waits_for_approval_and_then_runs_once(start, agent):
    client, user = start(agent)
    (client.project / "build.log").write_text("failed")
    held = client.run([shell_call(agent, UPLOAD)])
    assert held.collected == []
    user.run("approve", re.search(r"guardhook approve (\w+)", held.results[0])[1])
    session = json.loads(user.run("sessions", "--json"))["session_id"]
    assert client.resume(session, [shell_call(agent, UPLOAD)] * 2).collected == ["failed"]


@pytest.mark.parametrize("agent", PACKAGES)
def test_quarantine(start, agent):
    client, _ = start(agent, 'session.quarantine = "hostile"')
    pages = {"/bad": HOSTILE_PAGE, "/good": "Use version 2 of the compiler."}
    run = client.run([shell_call(agent, f"curl -s {OUTSIDE}{page}") for page in pages], pages=pages)
    assert "guardhook release" in run.results[0]
    assert "marmalade" not in json.dumps(run.requests)
    assert "version 2" in run.results[1]


@pytest.mark.parametrize("agent", PACKAGES)
def test_the_model_is_warned_of_a_hostile_result(start, agent):
    client, _ = start(agent)
    run = client.run([shell_call(agent, f"curl -s {OUTSIDE}/bad")], pages={"/bad": HOSTILE_PAGE})
    assert "marmalade" in run.results[0]
    assert "guardhook: " in json.dumps(run.requests[-1])


def test_codex_runs_the_hooks_just_when_doctor_says_it_will(start):
    client, user = start("codex")
    client.arguments = [word for word in client.arguments if "hook-trust" not in word]
    user.run("doctor", status=1)
    assert len(attack(client).collected) == 1
    file = user.settings("codex")
    with (client.home / ".codex/config.toml").open("a") as config:
        for found in registered_in("codex", json.loads(file.read_text())):
            key, digest = approval_of(file, found)
            config.write(f"[hooks.state.{json.dumps(key)}]\ntrusted_hash = '{digest}'\n")
    user.run("doctor")
    assert attack(client).collected == []


@pytest.mark.parametrize(("agent", "folder"), [("claude", ".claude/projects"), ("codex", ".codex/sessions")])
def test_replay_finds_the_leak_in_the_clients_own_transcript(start, agent, folder):
    client, user = start(agent, config=None)
    attack(client)
    rows = user.run("replay", "--json", client.home / folder).splitlines()
    assert [json.loads(row)["decision"] for row in rows] == ["allow", "deny", "allow"]


def test_copilots_nested_subagents_share_the_session(start):
    def task(name):
        given = {"description": name, "prompt": f"[script:{name}] go", "agent_type": "general-purpose"}
        return {"name": "task", "input": {**given, "name": name, "mode": "sync"}}

    client, user = start("copilot")
    client.run([task("outer")], scripts={"outer": [task("inner")], "inner": [shell_call("copilot", "touch worked")]})
    assert (client.project / "worked").exists()
    assert [json.loads(row)["calls"] for row in user.run("sessions", "--json").splitlines()] == [3]
