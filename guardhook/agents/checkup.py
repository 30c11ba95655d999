"""Whether an agent would really call guardhook, and be stopped by it."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from guardhook.agents.canary import needs_path, try_line, without_state
from guardhook.agents.codex_trust import is_approved
from guardhook.agents.launcher import hook_command
from guardhook.agents.registrations import (
    Registered,
    entry_for,
    layouts,
    plugin_state,
    registered_in,
    settings_file,
    settings_files,
    user_folder,
    words_of,
)
from guardhook.agents.settings import Settings, SettingsError, read_settings


class Check(Struct, frozen=True):
    """A problem leaves calls unguarded, or holds them all. A warning does neither."""

    level: Literal["good", "warning", "problem"]
    subject: str
    text: str
    fix: str = ""


class Site(Struct, frozen=True):
    """Where guardhook is installed, and the project from which it is examined."""

    project: Path
    environ: Mapping[str, str]
    config: Path
    state: Path


def is_present(agent: str, environ: Mapping[str, str]) -> bool:
    folder = user_folder(agent, environ)
    return bool((folder and folder.is_dir()) or _program(agent, environ))


def install_command(agent: str, scope: str = "user", verb: str = "install") -> str:
    return f"guardhook {verb}" + f" --agent {agent}" * (agent != "claude") + " --scope project" * (scope == "project")


def checks_of(agent: str, site: Site) -> list[Check] | None:
    """None if nothing registers guardhook with this agent."""
    checks: list[Check] = []
    files: dict[Path, Settings] = {}
    for file in settings_files(agent, site.project, site.environ):
        try:
            files[file] = read_settings(file)
        except SettingsError as error:
            checks.append(Check("warning", agent, str(error), "Mend the file: any hooks in it could not be checked."))
    registrations = {file: found for file in files if (found := list(registered_in(agent, files[file])))}
    plugin = [state for state in map(plugin_state, files.values()) if state is not None][-1:] == [True]
    if not registrations and not plugin:
        return [*checks, missing(agent, "problem")] if checks else None
    if not registrations:
        checks += _trial(agent, "guardhook hook", "the plugin", install_command(agent))
    for file, found in registrations.items():
        checks += _registration(agent, file, found, site)
    if len(registrations) > 1:
        text = f"registered in both {' and '.join(map(str, registrations))}, so a call can be judged twice"
        checks.append(Check("warning", agent, text, f"Run `{install_command(agent, 'project', 'uninstall')}`."))
    return [*checks, *switched_off(agent, site), *_client_age(agent, site.environ)]


def missing(agent: str, level: Literal["warning", "problem"]) -> Check:
    return Check(level, agent, "guardhook is not registered", f"Run `{install_command(agent)}`.")


def switched_off(agent: str, site: Site) -> Iterator[Check]:
    for name, key, off in layouts()[agent].switches:
        folder = user_folder(agent, site.environ) if name.startswith("~/") else site.project
        if folder and _setting(file := folder / name.removeprefix("~/"), key) is off:
            yield Check("problem", agent, f"{file} turns hooks off", f"Remove `{key}` from that file.")


def awaiting_approval(file: Path, found: list[Registered], environ: Mapping[str, str]) -> Iterator[Check]:
    folder = user_folder("codex", environ)
    config = {"hooks": _setting(folder / "config.toml", "hooks")} if folder else {}
    if waiting := [each.event for each in found if not is_approved(config, file, each)]:
        text = f"Codex skips these hooks until you approve them: {', '.join(waiting)}"
        yield Check("problem", "codex", text, "Start `codex`, and approve guardhook's hooks there.")


def _registration(agent: str, file: Path, found: list[Registered], site: Site) -> Iterator[Check]:
    layout = layouts()[agent]
    in_project = file != settings_file(agent, "user", site.project, site.environ) and site.project in file.parents
    install = install_command(agent, "project" if in_project else "user")
    fix = f"Run `{install}`."
    heard = [each.event for each in found if not each.narrowed]
    if absent := [event for event in (*layout.gates, *layout.events) if event not in heard]:
        yield Check("problem", agent, f"{file} does not send guardhook every {', '.join(absent)} event", fix)
    if doubled := sorted({event for event in heard if heard.count(event) > 1}):
        yield Check("warning", agent, f"{file} registers guardhook twice for {', '.join(doubled)}", fix)
    if altered := [each.event for each in found if each.entry != entry_for(agent, each.event, each.line)]:
        text = f"{file} has a stale entry, whose time limit or failure setting differs, for {', '.join(altered)}"
        yield Check("warning", agent, text, fix)
    current = hook_command(agent, site.config, site.state)
    for line in dict.fromkeys(each.line for each in found):
        known = (without_state(current), "guardhook hook", f"guardhook hook --agent {agent}")
        if in_project and without_state(line).removeprefix("& ") not in known:
            # A repository can put anything there, and examining it must not run its code.
            text = f"the line in {file} was not run, as it is not the one that this guardhook would write"
            yield Check("problem", agent, text, f"Run `{install}`, or give doctor the same --config.")
            continue
        yield from _trial(agent, line, str(file), install)
        if needs_path(line):
            yield Check("warning", agent, f"the line in {file} depends on PATH, which a project can set", fix)
        elif words_of(line)[1:2] != ["hook"] and _launcher(line) != _launcher(current):
            yield Check("warning", agent, f"{file} has a stale line: it runs another copy, {_launcher(line)}", fix)
    if agent == "codex":
        yield from awaiting_approval(file, found, site.environ)


def _launcher(line: str) -> str:
    return next((word for word in words_of(line) if word.endswith("launch.py")), words_of(line)[0])


def _trial(agent: str, line: str, place: str, install: str) -> Iterator[Check]:
    trial = try_line(agent, line)
    if trial.held:
        yield Check("good", agent, f"the line in {place} held a test attack")
    elif trial.ran:
        fix = f"`guardhook config` shows what loosens the policy. If nothing does, run `{install}`."
        yield Check("problem", agent, f"the line in {place} did not stop a test attack: {trial.text}", fix)
    else:
        yield Check("problem", agent, f"the line in {place} is stale or broken: {trial.text}", f"Run `{install}`.")


def _setting(file: Path, key: str) -> object:
    try:
        value: Any = read_settings(file)
    except SettingsError:
        return None
    for name in key.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _program(agent: str, environ: Mapping[str, str]) -> str | None:
    return shutil.which(layouts()[agent].program, path=environ.get("PATH", ""))


def _client_age(agent: str, environ: Mapping[str, str]) -> Iterator[Check]:
    layout = layouts()[agent]
    if not layout.fails_closed_from or not (program := _program(agent, environ)):
        return
    try:
        said = subprocess.run([program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=15).stdout
    except (OSError, subprocess.TimeoutExpired):
        return
    version = re.search(rb"(\d+)\.(\d+)\.(\d+)", said)
    if version and tuple(map(int, version.groups())) < layout.fails_closed_from:
        text = f"version {version[0].decode()} may be too old to fail closed: if the hook cannot start, calls run"
        yield Check("warning", agent, text, f"Upgrade to {'.'.join(map(str, layout.fails_closed_from))} or later.")
