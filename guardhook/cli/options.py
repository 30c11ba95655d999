"""Options that several commands share."""

import json
import re
import sys
import time
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, get_args, get_type_hints

import click

from guardhook.cli.registered import registered_config
from guardhook.policy.model import Policy

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def moment(text: str) -> float:
    """An option's value as a time: an age such as `2h`, or an ISO date or time, local unless it has an offset."""
    if age := re.fullmatch(r"(\d{1,9})([smhdw])", text):
        return time.time() - int(age[1]) * _SECONDS[age[2]]
    try:
        return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()
    except ValueError:
        raise ValueError(
            f"{text!r} is neither an age (30m, 2h, 7d) nor a time (2027-01-31, 2027-01-31T09:00)."
        ) from None


_config_option = partial(
    click.option,
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Use this config file in place of the user's.",
)
given_config_option = _config_option()
config_option = _config_option(callback=lambda context, option, given: given or registered_config())
state_dir_option = click.option(
    "--state-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where sessions are stored.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object on each line.")
since_option = click.option("--since", type=moment, metavar="WHEN", help="An age (30m, 2h, 7d) or an ISO date or time.")
sign_option = click.option("--sign", metavar="KEY", help="Sign with this key: a name from `guardhook keys`, or a file.")
preset_option = click.option(
    "--preset",
    type=click.Choice(get_args(get_type_hints(Policy)["preset"])),
    help="Judge under this preset in place of the config's.",
)


def print_json(row: dict[str, Any]) -> None:
    """One line for `--json`. It is pure ASCII, so no event's text can act on a terminal or break an encoder."""
    sys.stdout.write(json.dumps(row) + "\n")
