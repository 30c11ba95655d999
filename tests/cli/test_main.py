import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from click.testing import CliRunner

from guardhook.cli.main import COMMANDS, main
from tests.support.machine import HOSTILE_TEXT, KEY, UPLOAD

VIEWS = [("explain",), ("explain", "first"), ("log",), ("sessions",), ("replay", "first"), ("replay", "events.jsonl")]


def test_help_and_the_manual_list_every_command():
    output = CliRunner().invoke(main, ["--help"]).output
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text("utf-8")
    assert [name for name in COMMANDS if f"\n  {name} " not in output or f"`guardhook {name}" not in manual] == []
    assert "..." not in output.split("\n", 1)[1]


def test_version():
    assert CliRunner().invoke(main, ["--version"]).output == f"guardhook {version('guardhook')}\n"


def test_a_typo_names_the_nearest_command(machine):
    assert "Did you mean 'explain'?" in machine.run("explian", code=2).output


def test_completion_offers_commands_and_holds(machine):
    hold = machine.attack().hold

    def complete(words):
        env = {"_GUARDHOOK_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return [line.split(",")[1] for line in CliRunner().invoke(main, env=env).output.split()]

    assert complete("guardhook dec") == ["decline", "decisions"]
    assert complete(f"guardhook approve --state-dir state {hold[0]}") == [hold]
    assert complete("guardhook decisions --state-dir state fi") == ["first"]


def test_an_expected_failure_is_its_message(machine):
    machine.config.write_text('preset = "strickt"')
    output = machine.run("rules", code=1).output
    assert "config.toml" in output
    assert "bug" not in output


def test_a_crash_names_its_place_but_not_its_text(machine, monkeypatch):
    monkeypatch.setattr("guardhook.cli.rules.load_policy", lambda *arguments: int(KEY))
    output = machine.run("rules", code=70).output
    assert "ValueError at cli/test_main.py" in output
    assert KEY not in output
    assert "Traceback" not in output


@pytest.mark.parametrize("arguments", [("rules",), ("rules", "--json"), ("log", "--json"), ("explain",)])
def test_a_closed_pipe_is_quiet(machine, arguments):
    machine.attack()
    command = [sys.executable, "-m", "guardhook", *arguments, *machine.options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("view", VIEWS)
def test_event_text_stays_text_and_secrets_stay_hidden(machine, view):
    machine.attack()
    machine.bash(f"{UPLOAD}?{KEY} -H '{HOSTILE_TEXT}'")
    output = machine.run(*view).output
    assert not set(output) & set("\x1b\x07\u202e😄")
    assert KEY[10:30] not in output
    assert view == ("sessions",) or "[bold red]x[/]" in " ".join(output.split())


@pytest.mark.parametrize("view", [*VIEWS, ("rules",), ("demo",), ("check", UPLOAD)])
def test_a_terminal_gets_80_columns_and_colour_unless_no_color_is_set(machine, view, monkeypatch):
    machine.attack()
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    colour = re.compile(r"\x1b\[(\d;)?3\dm")
    output = machine.run(*view).stdout
    assert colour.search(output)
    lines = re.sub(r"\x1b\[[\d;]*m", "", output).splitlines()
    assert [line for line in lines if len(line) > 80 and str(machine.config) not in line] == []
    monkeypatch.setenv("NO_COLOR", "1")
    assert not colour.search(machine.run(*view).stdout)
