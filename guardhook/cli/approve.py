"""`guardhook approve`."""

from pathlib import Path

import click

from guardhook.cli.deciding import decide
from guardhook.cli.options import config_option, sign_option, state_dir_option
from guardhook.cli.stored import complete_hold


@click.command()
@click.argument("hold", shell_complete=complete_hold)
@click.option("--reason", default="", help="Why, for the record.")
@sign_option
@config_option
@state_dir_option
def command(hold: str, reason: str, sign: str | None, config: Path | None, state_dir: Path | None) -> None:
    """Let a held call through once, when the agent retries it.

    It covers exactly that tool and input, in that session. A deny cannot be approved.
    """
    decide(hold, True, reason, sign, config, state_dir)
