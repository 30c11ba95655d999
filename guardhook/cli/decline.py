"""`guardhook decline`."""

from pathlib import Path

import click

from guardhook.cli.deciding import decide
from guardhook.cli.options import config_option, sign_option, state_dir_option
from guardhook.cli.stored import complete_hold


@click.command()
@click.argument("hold", shell_complete=complete_hold)
@click.option("--reason", default="", help="What the agent is told when it retries.")
@sign_option
@config_option
@state_dir_option
def command(hold: str, reason: str, sign: str | None, config: Path | None, state_dir: Path | None) -> None:
    """Turn a held call down, and give the agent the reason.

    Every retry of that call is denied, until you approve the same hold.
    """
    decide(hold, False, reason, sign, config, state_dir)
