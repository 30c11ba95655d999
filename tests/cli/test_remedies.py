import pytest
import tomli
from msgspec.structs import replace

from guardhook.agents import agent_named
from guardhook.cli.config import toml_line
from guardhook.cli.remedies import suggested_config
from guardhook.disk import NoDisk
from guardhook.engine import Engine
from guardhook.policy.layers import flatten
from guardhook.session.store import Store
from guardhook.verdicts import Action, Finding, Verdict
from tests.support.playing import outcomes, policy_from
from tests.support.scenarios import HOME, every_scenario


def suggest(home, *remedies, config="", rule="trifecta"):
    (home / "config.toml").write_text(config)
    findings = [Finding(rule, Action.ASK, "", "", remedy=remedy) for remedy in remedies]
    return "\n".join(suggested_config(findings, home / "config.toml", str(home)))


def test_in_every_scenario_the_suggestion_allows_the_first_held_call(tmp_path):
    agent, tried = agent_named("claude"), set()
    for scenario in every_scenario():
        played = outcomes(scenario, tmp_path)
        held = [at for at, (event, out) in enumerate(played) if out.decision.hold and "expect" in event]
        if not held:
            continue
        call, outcome = played[held[0]]
        suggestion = "\n".join(suggested_config(outcome.decision.findings, tmp_path / "config.toml", ""))
        if not suggestion or "# Write out" in suggestion:
            continue
        values = dict(flatten(tomli.loads(scenario.config))) | dict(flatten(tomli.loads(suggestion)))
        before = policy_from(scenario.config, tmp_path)
        after = policy_from("\n".join(toml_line(*item) for item in values.items()), tmp_path)
        engine = Engine(Store(None), NoDisk(HOME))
        for event, _ in played[: held[0] + 1]:
            engine.handle(agent.parse(event, {}), after if "# For new sessions" in suggestion else before)
        retry = replace(agent.parse(call, {}), id="retry")
        assert engine.handle(retry, after).decision.verdict is Verdict.ALLOW, (scenario.name, suggestion)
        tried.update(finding.rule for finding in outcome.decision.findings)
    assert len(tried) > 30


@pytest.mark.parametrize(
    ("remedy", "config", "words", "said"),
    [
        ('rules.trifecta = "log"', '[rules]\narmed_egress = "deny"', "you have this table", True),
        ('rules.trifecta = "log"', "[hook]\nworker = false", "you have this table", False),
        ('rules.trifecta = "log"', 'rules.trifecta = "deny"', 'With "ask"', True),
        ('rules.trifecta = "log"', "", 'With "ask"', False),
        ('session.allow_egress.Bash = ["secret"]', "", "every place", True),
        ("tools.Bash.contained = true", "", "Only if you have confined", True),
        ("tools.Bash.accepts_untrusted = true", "", "#", False),
        ('tools.mail.arguments.to = ["[secret]"]', "", "Write out", True),
        ('tools.mail.arguments.to = ["kim@a.example"]', "", "Write out", False),
    ],
)
def test_it_says_where_a_line_does_more_or_less_than_allow_the_call(home, remedy, config, words, said):
    assert (words in suggest(home, remedy, config=config)) is said


def test_a_list_is_extended_as_it_is_now(home):
    lines = suggest(home, 'places.trusted = ["gone.example", "new.example"]', config='places.trusted = ["now.example"]')
    assert tomli.loads(lines) == {"places": {"trusted": ["now.example", "new.example"]}}


def test_it_names_the_project_file_that_would_override_the_line(home):
    assert "which wins" not in suggest(home, 'rules.trifecta = "log"')
    (home / ".guardhook.toml").write_text('rules.trifecta = "deny"')
    assert f"{home / '.guardhook.toml'}, which wins" in suggest(home, 'rules.trifecta = "log"')
