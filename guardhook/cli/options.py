"""Options that several commands share."""

import json
import sys
from pathlib import Path
from typing import Any, get_args, get_type_hints

import click

from guardhook.policy.model import Policy

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Use this config file in place of the user's.",
)
state_dir_option = click.option(
    "--state-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where sessions are stored.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object on each line.")
preset_option = click.option(
    "--preset",
    type=click.Choice(get_args(get_type_hints(Policy)["preset"])),
    help="Judge under this preset in place of the config's.",
)


def print_json(row: dict[str, Any]) -> None:
    """One line for `--json`. It is pure ASCII, so no event's text can act on a terminal or break an encoder."""
    sys.stdout.write(json.dumps(row) + "\n")
