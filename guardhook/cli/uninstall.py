"""`guardhook uninstall`."""

import os
from pathlib import Path

import click

from guardhook import worker
from guardhook.agents.registrations import (
    layouts,
    plugin_state,
    registered_in,
    registered_option,
    settings_file,
    without_hook,
)
from guardhook.agents.settings import read_settings, write_settings
from guardhook.cli.install import agent_option, say, scope_option
from guardhook.cli.options import config_option, state_dir_option
from guardhook.cli.stored import open_store
from guardhook.cli.terminal import console


@click.command()
@agent_option
@scope_option
@config_option
@state_dir_option
def command(agent: str, scope: str, config: Path | None, state_dir: Path | None) -> None:
    """Take the hook out of an agent's settings, and stop the worker.

    Your config and the stored sessions stay.
    """
    out, title = console(), layouts()[agent].title
    file = settings_file(agent, scope, Path.cwd(), os.environ)
    settings = read_settings(file)
    lines = {found.line for found in registered_in(agent, settings)}
    if lines:
        backup = write_settings(file, without_hook(agent, settings))
        say(out, f"Removed guardhook from {file}", "good")
        say(out, f"The file as it was: {backup}", "quiet")
        say(out, f"A {title} session that is already running may keep the hook until it ends.")
    else:
        say(out, f"guardhook is not registered with {title} in {file}")
    if plugin_state(settings):
        say(out, "The plugin is still enabled. To remove it: claude plugin uninstall guardhook", "warning")

    named = {registered_option(line, "--state-dir") for line in lines} - {None}
    for state in filter(None, named or {open_store(config, state_dir).folder}):
        if worker.stop(state):
            say(out, "Stopped the worker.")
        if state.is_dir():
            say(out, f"The stored sessions stay in {state}", "quiet")
