import json
import os
import subprocess
import sys
import time
from contextlib import closing

import pytest

from guardhook.cli.audit import Audit, Filter
from guardhook.session.store import Store
from tests.support.machine import PAGE


@pytest.mark.parametrize(
    ("filters", "calls"),
    [
        ("", [1, 2, 3, 4, 5]),
        ("-n 2", [4, 5]),
        ("--session sec", [1, 5]),
        ("--held", [4, 5]),
        ("--verdict deny", [5]),
        ("--verdict allow --session first", [2, 3]),
        ("--rule trifecta", [4]),
        ("--rule destructive.*", [5]),
        ("--since 1h", [2, 3, 4, 5]),
        ("--until 1h", [1]),
        ("--since 2001-01-01 --until 2001-12-31T00:00Z", []),
    ],
)
def test_filters(machine, filters, calls):
    machine.time = time.time() - 7200
    machine.bash("ls", session="second")
    machine.time = None
    machine.attack("first")
    machine.bash("rm -rf ~", session="second")
    assert [row["tool_use_id"] for row in machine.rows("log", *filters.split())] == [f"call-{n}" for n in calls]


@pytest.mark.parametrize(("option", "cause"), [("--rule=trifekta", "no rule matches"), ("--since=soon", "30m, 2h")])
def test_a_filter_that_could_never_match_is_an_error(machine, option, cause):
    assert cause in machine.run("log", option, code=2).output


def test_only_a_decision_that_a_sequence_caused_is_correlated(machine):
    machine.attack()
    machine.bash("rm -rf ~", session="second")
    sequence, single = machine.rows("log", "--held")
    assert (sequence["correlated"], single["correlated"], single["armed_by"]) == (True, False, [])
    assert [(each["step"], each["summary"]) for each in sequence["armed_by"]] == [(3, PAGE), (5, "cat .env")]
    assert machine.run("log").output.count("[correlated]") == 1


def test_old_sessions_are_not_opened_once_the_limit_is_met(machine):
    machine.bash("ls", session="old"), machine.bash("ls", session="new")
    old = machine.state / "sessions" / "old.db"
    old.write_bytes(b"garbage" * 100)
    os.utime(old, (1, 1))
    assert "old.db" not in machine.run("log", "-n", 1).stderr
    assert "old.db" in machine.run("log", "-n", 2).stderr


def test_a_ruling_on_an_old_session_does_not_hide_newer_decisions(machine):
    hold = machine.attack("old").hold
    machine.bash("ls", session="new")
    machine.run("approve", hold)
    assert [row["session_id"] for row in machine.rows("log", "-n", 1)] == ["new"]


def test_news_are_given_once_and_never_include_the_past(machine):
    machine.bash("ls old", session="old")
    os.utime(machine.state / "sessions" / "old.db", (1, 1))
    machine.bash("ls new", session="new")
    with closing(Store(machine.state)) as store:
        audit = Audit(store, Filter())
        audit.latest(1)
        for name in ("old", "new", "newest"):
            machine.bash(f"pwd {name}", session=name)
        assert [line.entry.summary for line in audit.news()] == ["pwd old", "pwd new", "pwd newest"]
        assert audit.news() == []


def test_follow_prints_a_decision_as_it_is_made(machine):
    machine.bash("ls")
    command = [sys.executable, "-m", "guardhook", "log", "--follow", "--json", *machine.options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["summary"] == "ls"
            machine.bash("rm -rf ~", session="second")
            assert json.loads(process.stdout.readline())["decision"] == "deny"
        finally:
            process.kill()
