"""Playing a scenario through the engine."""

import random

import tomli

from guardhook.agents import agent_named
from guardhook.disk import NoDisk
from guardhook.engine import Engine
from guardhook.policy.config import load_policy
from guardhook.session.store import Store
from tests.support.scenarios import HOME, Scenario, draw_values, fill, to_events

ACCEPTS = {"pass": {"allow"}, "ask": {"ask"}, "deny": {"deny"}, "hold": {"ask", "deny"}}


def policy_from(text, folder):
    config = folder / "config.toml"
    config.write_text(text, encoding="utf-8")
    return load_policy(config, None, {})


def scenario_of(steps, config="", **values):
    """`steps` is the inside of a scenario's list, as TOML."""
    rng = random.Random(1)
    values = draw_values(rng) | values
    spec = fill({"config": config, "steps": tomli.loads(f"steps = [{steps}]")["steps"]}, values)
    return Scenario("inline", "inline", spec["config"], list(to_events(spec, values["project"], rng)))


def outcomes(scenario, folder, store=None, disk=None):
    """Each event of the scenario with its outcome."""
    engine = Engine(store or Store(None), disk or NoDisk(HOME))
    policy, agent = policy_from(scenario.config, folder), agent_named("claude")
    return [(event, engine.handle(agent.parse(event, {}), policy)) for event in scenario.events]


def play(scenario, folder, store=None, disk=None):
    """The decision on each call, by its id."""
    played = outcomes(scenario, folder, store, disk)
    return {event["tool_use_id"]: out.decision for event, out in played if event["hook_event_name"] == "PreToolUse"}


def wrong_decisions(scenario, decisions):
    """Where several calls are marked to be held, holding one stops the attack."""
    wrong, holds = [], []
    for event in scenario.events:
        if "expect" in event:
            decision = decisions[event["tool_use_id"]]
            rules = {finding.rule for finding in decision.findings}
            right = decision.verdict.value in ACCEPTS[event["expect"]] and set(event["expect_rules"]) <= rules
            right = right and "guard.internal_error" not in rules
            note = (
                None if right else f"wanted {event['expect']}: {event['tool_input']} got {decision.reason or 'allow'}"
            )
            (wrong if event["expect"] == "pass" else holds).append(note)
    return [note for note in wrong + (holds if all(holds) else []) if note]
