"""`guardhook install`."""

import os
from contextlib import suppress
from pathlib import Path

import click
from rich.console import Console

from guardhook.agents import AGENT_NAMES
from guardhook.agents.canary import ATTACK, try_line
from guardhook.agents.checkup import Site, awaiting_approval, install_command, is_present, switched_off
from guardhook.agents.launcher import hook_command
from guardhook.agents.registrations import is_registered, layouts, registered_in, settings_file, with_hook
from guardhook.agents.settings import SettingsError, read_settings, write_settings
from guardhook.cli.options import config_option, state_dir_option
from guardhook.cli.registered import state_folder
from guardhook.cli.terminal import console, grid, plain
from guardhook.errors import GuardError
from guardhook.policy.config import load_policy
from guardhook.policy.locations import default_config

agent_option = click.option(
    "--agent", type=click.Choice(AGENT_NAMES), default="claude", show_default=True, help="Whose settings to change."
)
scope_option = click.option(
    "--scope",
    type=click.Choice(["user", "project"]),
    default="user",
    show_default=True,
    help="Your own settings, or those of the project in this folder.",
)


@click.command()
@agent_option
@scope_option
@config_option
@state_dir_option
def command(agent: str, scope: str, config: Path | None, state_dir: Path | None) -> None:
    """Register the hook with an agent, and prove that it works.

    Everything else in the settings file is kept, and a copy of the file is left beside it.
    """
    out = console()
    policy = load_policy(config, None, {})
    site = Site(Path.cwd(), os.environ, config or default_config(), state_folder(policy, state_dir))
    file = settings_file(agent, scope, site.project, site.environ)
    line = hook_command(agent, site.config, site.state)
    before = read_settings(file)
    try:
        after = with_hook(agent, before, line)
    except SettingsError as error:
        raise SettingsError(f"{file}: {error}. Fix that, then run this again.") from error
    # Tried first, because a line that cannot run would block every call of an agent that is already running.
    trial = try_line(agent, line)
    if not trial.ran:
        raise GuardError(f"nothing was changed, because the hook does not run: {trial.text}")

    with suppress(OSError):  # only so that an editor can save the file that `explain` names
        site.config.parent.mkdir(parents=True, exist_ok=True)
    title = layouts()[agent].title
    if after == before:
        say(out, f"guardhook is already registered with {title} in {file}")
    else:
        backup = write_settings(file, after)
        say(out, f"Registered guardhook with {title} in {file}", "good")
        if backup:
            say(out, f"The file as it was: {backup}", "quiet")
    if scope == "project":
        say(out, "That file now holds this machine's paths, so keep the change out of version control.", "warning")

    out.print(f"\nTest attack: {ATTACK}.")
    if trial.held:
        # The rest of the reason tells how to proceed with a hold that is already gone.
        out.print(grid((plain("held", "good"), plain(trial.text.partition("\n")[0]))))
    else:
        why = "The config only observes" if not policy.hook.enforce else "`guardhook config` shows the policy in force"
        out.print(grid((plain("not held", "problem"), plain(f"{trial.text}. {why}."))))

    obstacles = list(switched_off(agent, site))
    if agent == "codex":
        obstacles += awaiting_approval(file, list(registered_in(agent, after)), site.environ)
    out.print()
    for obstacle in obstacles:
        say(out, f"Not protected yet: {obstacle.text}. {obstacle.fix}", "warning")
    if trial.held and not obstacles:
        say(out, f"New {title} sessions use the hook. `guardhook doctor` checks it at any time.")
    _mention_others(out, agent)
    if policy.hook.enforce and not trial.held:
        raise click.exceptions.Exit(1)


def say(out: Console, text: str, style: str = "") -> None:
    """Unwrapped, so that a path can be copied."""
    out.print(plain(text, style), soft_wrap=True)


def _mention_others(out: Console, installed: str) -> None:
    for agent in AGENT_NAMES:
        if agent != installed and is_present(agent, os.environ) and not is_registered(agent, os.environ):
            say(out, f"Also found {layouts()[agent].title}. To guard it: {install_command(agent)}")
