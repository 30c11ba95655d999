import json

import pytest
import tomli
from click.testing import CliRunner

from guardhook.agents.tools import built_in_tools
from guardhook.cli.main import main


@pytest.fixture
def run(tmp_path, home, monkeypatch):
    (config := tmp_path / "config.toml").write_text(
        'preset = "airgap"\n[tools."mcp__mail__*"]\narguments.to = ["*@a.example"]'
    )
    (tmp_path / "app/src").mkdir(parents=True)
    (tmp_path / "app/.guardhook.toml").write_text('confidential.session = true\nplaces.trusted = ["b.example"]')
    monkeypatch.chdir(tmp_path / "app/src")
    return lambda *arguments: CliRunner().invoke(main, [*arguments, "--config", str(config)])


def test_each_value_has_its_layer(run, tmp_path):
    rows = [json.loads(line) for line in run("config", "--json").output.splitlines()]
    project = str(tmp_path / "app/.guardhook.toml")
    assert {"key": "rules.network_access", "value": "deny", "layer": "preset airgap"} in rows
    assert {"key": "preset", "value": "airgap", "layer": str(tmp_path / "config.toml")} in rows
    assert {"key": "confidential.session", "value": True, "layer": project} in rows
    assert {"key": "hook.worker", "value": True, "layer": "default"} in rows
    assert {"key": "places.trusted", "layer": project, "ignored": True} in rows


def test_the_listing_is_toml_and_follows_trust(run):
    def trusted_places():
        return tomli.loads(run("config").output)["places"]["trusted"]

    assert "guardhook trust" in run("config").output
    assert trusted_places() == []
    assert 'places.trusted = ["b.example"]' in run("trust").output
    assert trusted_places() == ["b.example"]
    run("trust", "--revoke")
    assert trusted_places() == []


def test_one_tool(run):
    assert 'arguments.to = ["*@a.example"]' in run("config", "mcp__mail__send").output
    assert json.loads(run("config", "Bash", "--json").output)["declared"] == {}


def test_a_missing_or_broken_file_is_not_trusted(run, tmp_path):
    assert "there is no .guardhook.toml" in run("trust", str(tmp_path)).output
    (tmp_path / "app/.guardhook.toml").write_text("plases.trusted = []")
    assert "Did you mean places?" in run("trust").output
    assert not (tmp_path / "config.trusted.json").exists()


def test_a_built_in_tool_is_described_by_what_it_does_and_any_other_by_its_name(run):
    for tool, row in built_in_tools().items():
        assumed = json.loads(run("config", tool, "--json").output)["assumed"]
        assert ("by its name" in assumed) is (row.kind == "service")
    assert "runs a command" in run("config", "Bash").output
