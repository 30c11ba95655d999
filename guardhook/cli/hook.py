"""`guardhook hook`: its help and its usage errors. A well-formed command line is answered before click loads."""

from pathlib import Path

import click

from guardhook import client
from guardhook.agents import AGENT_NAMES
from guardhook.cli.options import given_config_option, state_dir_option


@click.command()
@click.option("--agent", type=click.Choice(AGENT_NAMES), default="claude", show_default=True, help="Whose event it is.")
@click.option("--home", type=click.Path(path_type=Path), metavar="DIR", help="Your home folder, whatever HOME says.")
@given_config_option
@state_dir_option
def command(agent: str, home: Path | None, config: Path | None, state_dir: Path | None) -> None:
    """Judge one event from standard input.

    The reply is in the agent's hook protocol; no objection prints nothing. Input that is not an event exits 2.
    """
    from guardhook.standalone import decide

    given = {"--agent": agent, "--home": home, "--config": config, "--state-dir": state_dir}
    client.run([word for option, value in given.items() if value for word in (option, str(value))], decide)
