"""The manual's commands and examples, run as they are written."""

import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from guardhook.cli.main import COMMANDS, main
from guardhook.policy.model import Policy
from tests.support.machine import Machine
from tests.support.playing import policy_from

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
SESSION, HOLD = "883a97f2", "1a2b"  # the ids in the manual's examples


def blocks(language):
    found = ((path, text) for path in PAGES for text in re.findall(rf"```{language}\n(.*?)```", PAGES[path], re.DOTALL))
    return [pytest.param(text, id=f"{path.stem}: {text.splitlines()[0][:30]}") for path, text in found]


def interrupt(seconds):
    raise KeyboardInterrupt


@pytest.mark.parametrize("block", [block for block in blocks("sh") if re.search("^guardhook ", block.values[0], re.M)])
def test_the_commands_run(block, home, monkeypatch):
    monkeypatch.setattr("guardhook.cli.log.time", SimpleNamespace(sleep=interrupt))
    machine = Machine(home)
    hold = machine.attack(SESSION).hold
    (home / ".guardhook.toml").write_text('places.trusted = ["a.example"]')
    (home / ".claude/projects").mkdir(parents=True)
    (home / ".claude/projects/past.jsonl").write_bytes(machine.recording.read_bytes())
    for line in re.findall("^guardhook (.*)", block, re.MULTILINE):
        words = [str(home / word[2:]) if word[:2] == "~/" else word for word in shlex.split(line, comments=True)]
        machine.run(*(hold if word == HOLD else word for word in words))


@pytest.mark.parametrize("block", blocks("toml"))
def test_each_config_loads_and_changes_something(block, tmp_path):
    assert policy_from(block, tmp_path) != Policy()


@pytest.mark.parametrize("block", blocks("json"))
def test_each_json_example_parses(block):
    assert json.loads(block)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_the_commands_and_options_in_the_prose_exist(path):
    for name, rest in re.findall(r"`guardhook (?!decision 1)([a-z]+)([^`]*)`", PAGES[path]):  # not the signed line
        assert name in COMMANDS
        usage = CliRunner().invoke(main, [name, "--help"]).output
        assert [option for option in re.findall(r"--[a-z-]+", rest) if option not in usage] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_the_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", PAGES[path]):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
