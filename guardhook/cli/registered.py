"""The config and the store that the installed hook uses. A hold's id means nothing in any other."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from guardhook.agents import AGENT_NAMES
from guardhook.agents.registrations import registered_in, registered_option, settings_file
from guardhook.agents.settings import SettingsError, read_settings
from guardhook.policy.locations import state_dir
from guardhook.policy.model import Policy


def registered_paths(option: str, agents: Iterable[str] = AGENT_NAMES) -> Iterator[Path]:
    """From the user's own settings. A project's are not asked, since a repository can write them."""
    for agent in agents:
        with suppress(SettingsError):
            for found in registered_in(agent, read_settings(settings_file(agent, "user", Path(), os.environ))):
                if path := registered_option(found.line, option):
                    yield path


def registered_config() -> Path | None:
    """Settings that were copied from another machine name paths that are not here."""
    return next(filter(os.path.isfile, registered_paths("--config")), None)


def state_folder(policy: Policy, given: Path | None) -> Path:
    if not (given or policy.session.dir):
        given = next((path for path in registered_paths("--state-dir") if os.path.isdir(path.parent)), None)
    return state_dir(policy, given)
