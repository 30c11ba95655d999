"""`guardhook rules`."""

import os
from pathlib import Path

import click
from rich.text import Text

from guardhook.cli.options import config_option, json_option, preset_option, print_json, state_dir_option
from guardhook.cli.terminal import console, grid
from guardhook.content.secrets import data_types
from guardhook.policy.config import load_policy
from guardhook.policy.lookup import action_of
from guardhook.policy.registry import all_rules


@click.command()
@preset_option
@json_option
@config_option
@state_dir_option
def command(preset: str | None, as_json: bool, config: Path | None, state_dir: Path | None) -> None:
    """List every rule with its action, and every data type."""
    policy = load_policy(config, os.getcwd(), os.environ, preset)
    actions = {name: action_of(policy, name).value for name in all_rules()}
    if as_json:
        for name, rule in all_rules().items():
            fields = {"default": rule.default.value, "unless_asked": rule.unless_asked, "fires": rule.fires}
            print_json({"rule": name, "action": actions[name], **fields})
        for name, phrase in sorted(data_types().items()):
            print_json({"data_type": name, "description": phrase})
        return
    out = console()
    out.print(Text.assemble(("Rules", "heading"), (f"  preset {policy.preset}", "quiet")))
    rows = [
        (
            name,
            Text.assemble((actions[name], actions[name]), "*" * rule.unless_asked),
            Text.assemble(rule.fires, (f" (default: {rule.default.value})" * (actions[name] != rule.default), "quiet")),
        )
        for name, rule in all_rules().items()
    ]
    out.print(grid(*rows))
    out.print("\n  * unless the user asked for just that", style="quiet")
    out.print(Text.assemble(("\nData types", "heading"), ("  for session.allow_egress", "quiet")))
    out.print(grid(*sorted(data_types().items())))
