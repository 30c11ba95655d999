"""`guardhook doctor`."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import click
import msgspec

from guardhook import worker
from guardhook.agents import AGENT_NAMES
from guardhook.agents.checkup import Check, Site, checks_of, is_present, missing
from guardhook.agents.registrations import layouts
from guardhook.agents.tools import built_in_tools
from guardhook.cli.options import given_config_option, json_option, print_json, state_dir_option
from guardhook.cli.registered import registered_paths
from guardhook.cli.terminal import console, counted, grid, local_time, plain
from guardhook.errors import ConfigError, StoreError
from guardhook.policy.config import load_config
from guardhook.policy.locations import default_config
from guardhook.policy.locations import state_dir as state_folder
from guardhook.policy.model import Policy
from guardhook.policy.typos import dotted
from guardhook.session.store import Store

_LABELS = {"good": "ok", "warning": "warning", "problem": "problem"}
_RECENT_SESSIONS = 50


@click.command()
@click.option("--agent", type=click.Choice(AGENT_NAMES), help="Check only this agent, which must be guarded.")
@given_config_option
@state_dir_option
@json_option
def command(agent: str | None, config: Path | None, state_dir: Path | None, as_json: bool) -> None:
    """Check that your agents are really guarded here.

    Runs each registered line on a test attack. The exit status is 1 if there is a problem.
    """
    agents = (agent,) if agent else AGENT_NAMES
    config = config or next(registered_paths("--config", agents), None) or default_config()
    policy, config_checks = _config(config)
    state = state_folder(policy, state_dir or next(registered_paths("--state-dir", agents), None))
    site = Site(Path.cwd(), os.environ, config, state)
    checks = [*_agents(agents, site), *config_checks, *_store(state), _worker(state, policy)]
    problems = sum(check.level == "problem" for check in checks)
    if as_json:
        for check in checks:
            print_json(msgspec.structs.asdict(check))
    else:
        _show(checks, problems)
    if problems:
        raise click.exceptions.Exit(1)


def _agents(agents: tuple[str, ...], site: Site) -> Iterator[Check]:
    checked = {agent: checks_of(agent, site) for agent in agents}
    present = [agent for agent in agents if is_present(agent, site.environ)] or agents[:1]
    for agent, checks in checked.items():
        if checks is not None:
            yield from checks
        elif agent in present and not any(checked.values()):
            yield missing(agent, "problem")
        elif is_present(agent, site.environ):
            yield missing(agent, "warning")


def _config(config: Path) -> tuple[Policy, list[Check]]:
    try:
        loaded = load_config(config, os.getcwd(), os.environ)
    except ConfigError as error:
        return Policy(), [Check("problem", "config", str(error), "Mend the file. Until then every call is held.")]
    policy = loaded.policy
    if not policy.hook.enforce:
        fix = f'Set preset = "balanced" in {config}, and remove any `hook.enforce`.'
        return policy, [Check("problem", "config", "guardhook only observes, and holds nothing", fix)]
    source = f"from {config}" if config.exists() else f"the default, as there is no {config}"
    checks = [Check("good", "config", f"preset {policy.preset}, {source}")]
    for file in loaded.projects:
        if ignored := ", ".join(dotted(key) for layer, key in loaded.refused if layer == file.path):
            text = f"{file.path} is not trusted as it is now, so these keys are ignored: {ignored}"
            checks.append(Check("warning", "config", text, "If you want them, read it and run `guardhook trust`."))
    return policy, [*checks, *_misspelled_tools(policy)]


def _misspelled_tools(policy: Policy) -> Iterator[Check]:
    """No config error, since a library's tool can have any name."""
    session, spelling = policy.session, {name.lower(): name for name in built_in_tools()}
    named = (*policy.tools, *session.untrusted_tools, *session.trusted_tools, *session.allow_egress)
    in_tasks = (name for task in policy.tasks.values() for name in (*task.tools, *task.arguments))
    for name in dict.fromkeys((*named, *in_tasks)):
        if (meant := spelling.get(name.lower(), name)) != name:
            yield Check("warning", "config", f'no agent has a tool named "{name}"', f'Write "{meant}".')


def _store(state: Path) -> Iterator[Check]:
    try:
        nearest = next(folder for folder in (state, *state.parents) if folder.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        fix = "Make it writable, or run `guardhook install --state-dir DIR`. Until then every call is held."
        yield Check("problem", "store", f"{state} cannot be written: {error.strerror}", fix)
        return
    seen: dict[str, float] = {}
    with closing(Store(state)) as store:
        try:
            for name in islice(store.recent(), _RECENT_SESSIONS):
                with store.view(name) as record:
                    seen.setdefault(record.summary.agent, record.summary.updated)
            if seen:
                _ = store.key  # fails if the key was lost
        except StoreError as error:
            yield Check("problem", "store", str(error), f"If that does not help, move {state} away.")
            return
    yield Check("good", "store", f"{state} can be written")
    last = [f"{layouts()[agent].title} at {local_time(time)}" for agent, time in seen.items() if agent in layouts()]
    if last:
        yield Check("good", "events", f"last seen from {', '.join(last)}")
    else:
        fix = "Start a new agent session, send a prompt, and run this again."
        yield Check("warning", "events", "no event has been seen yet", fix)


def _worker(state: Path, policy: Policy) -> Check:
    return Check("good", "worker", worker.status(state).text if policy.hook.worker else "turned off by hook.worker")


def _show(checks: list[Check], problems: int) -> None:
    out = console()
    rows = []
    for check in checks:
        rows.append((plain(_LABELS[check.level], check.level), plain(check.subject), plain(check.text)))
        if check.fix:
            rows.append((plain(""), plain(""), plain(f"Fix: {check.fix}", "command")))
    out.print(grid(*rows, indent=0))
    if problems:
        out.print(f"\nNot protected: {counted(problems, 'problem')}.", style="problem")
    else:
        guarded = dict.fromkeys(check.subject for check in checks if check.level == "good")
        titles = [layouts()[agent].title for agent in guarded if agent in layouts()]
        out.print(f"\nProtected: {', '.join(titles)}.", style="good")
