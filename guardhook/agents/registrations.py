"""guardhook's entries in an agent's settings: what they are, where they go, and whether they are there."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from guardhook.agents.settings import Settings, SettingsError, read_settings
from guardhook.agents.tools import load_table
from guardhook.limits import AGENT_TIMEOUT_SECONDS

_MANAGED_CLAUDE_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode")


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of registrations.toml."""

    title: str
    program: str
    folder: str
    file: str
    project: str
    gates: tuple[str, ...]
    events: tuple[str, ...]
    variable: str = ""
    also_reads: tuple[str, ...] = ()
    header: dict[str, Any] = {}
    grouped: bool = True
    entry: dict[str, Any] = {}
    command: str = "command"
    windows_command: str = ""
    runs_powershell: bool = False
    timeout: str = "timeout"
    ticks_per_second: int = 1
    fail_closed: dict[str, Any] = {}
    fails_closed_from: tuple[int, ...] = ()
    switches: tuple[tuple[str, str, bool], ...] = ()

    @property
    def command_key(self) -> str:
        return (self.windows_command if os.name == "nt" else "") or self.command


class Registered(msgspec.Struct, frozen=True):
    """One of guardhook's entries, as found."""

    event: str
    position: tuple[int, int]  # of its group under the event, and of itself in the group
    entry: Settings
    line: str
    narrowed: bool  # by a matcher, a condition or running in the background, so that some calls escape it


@cache
def layouts() -> dict[str, Layout]:
    return msgspec.convert(load_table("registrations.toml"), dict[str, Layout])


def user_folder(agent: str, environ: Mapping[str, str]) -> Path | None:
    layout = layouts()[agent]
    if moved := environ.get(layout.variable):
        return Path(moved)
    home = environ.get("USERPROFILE" if os.name == "nt" else "HOME")
    return Path(home, layout.folder) if home else None


def settings_file(agent: str, scope: str, project: Path, environ: Mapping[str, str]) -> Path:
    layout = layouts()[agent]
    if scope == "project":
        return project / layout.project
    return (user_folder(agent, environ) or Path.home() / layout.folder) / layout.file


def settings_files(agent: str, project: Path, environ: Mapping[str, str]) -> list[Path]:
    """Every file from which the agent would take hooks in this project, the user's first."""
    files = [settings_file(agent, scope, project, environ) for scope in ("user", "project")]
    files += [project / name for name in layouts()[agent].also_reads]
    if agent == "claude":
        files += [Path(folder, "managed-settings.json") for folder in _MANAGED_CLAUDE_FOLDERS]
    return list({os.path.realpath(file): file for file in reversed(files)}.values())[::-1]


def entry_for(agent: str, event: str, line: str) -> Settings:
    layout = layouts()[agent]
    if os.name == "nt" and layout.runs_powershell and line.startswith('"'):
        line = f"& {line}"  # to PowerShell, a quoted path alone is only a string
    timing = {layout.timeout: AGENT_TIMEOUT_SECONDS * layout.ticks_per_second}
    return {**layout.entry, layout.command_key: line, **timing, **(layout.fail_closed if event in layout.gates else {})}


def registered_in(agent: str, settings: Settings) -> Iterator[Registered]:
    layout = layouts()[agent]
    hooks = settings.get("hooks")
    for event, groups in hooks.items() if isinstance(hooks, dict) else ():
        for index, group in _objects(groups):
            for place, entry in _objects(group.get("hooks") if layout.grouped else [group]):
                if is_hook_line(line := entry.get(layout.command_key, "")):
                    narrowed = (
                        group.get("matcher") not in (None, "", "*", ".*") or entry.get("if") or entry.get("async")
                    )
                    yield Registered(event, (index, place), entry, line, bool(narrowed))


def with_hook(agent: str, settings: Settings, line: str) -> Settings:
    """An entry that is already right keeps its place, because Codex remembers its approval by position."""
    layout = layouts()[agent]
    wanted = {event: entry_for(agent, event, line) for event in (*layout.gates, *layout.events)}
    kept: set[str] = set()
    unwanted = []
    for found in registered_in(agent, settings):
        if found.entry == wanted.get(found.event) and not found.narrowed and found.event not in kept:
            kept.add(found.event)
        else:
            unwanted.append(found)
    if not _has_usual_shape(settings, wanted):
        raise SettingsError("`hooks` is not an object with a list under each event")
    hooks = dict(_without(agent, settings, unwanted).get("hooks") or {})
    for event, entry in wanted.items():
        if event not in kept:
            hooks[event] = [*hooks.get(event, ()), {"hooks": [entry]} if layout.grouped else entry]
    return {**{key: value for key, value in layout.header.items() if key not in settings}, **settings, "hooks": hooks}


def without_hook(agent: str, settings: Settings) -> Settings:
    return _without(agent, settings, list(registered_in(agent, settings)))


def words_of(line: str) -> list[str]:
    try:
        return shlex.split(line.removeprefix("& ").replace("\\", "/") if os.name == "nt" else line)
    except ValueError:
        return []


def is_hook_line(line: object) -> bool:
    """The installed line, `guardhook hook` or `python -m guardhook hook`, and not one that only mentions them."""
    if not isinstance(line, str) or "guardhook" not in line or not (words := words_of(line)):
        return False
    program = re.split(r"[/\\]", words[0])[-1].lower().removesuffix(".exe")
    if program == "guardhook":
        return words[1:2] == ["hook"]
    operands = [word.replace("\\", "/") for word in words[1:] if not word.startswith("-")]
    launches = operands[:2] == ["guardhook", "hook"] or "".join(operands[:1]).endswith("guardhook/launch.py")
    return program.startswith(("python", "pypy")) and launches


def is_registered(agent: str, environ: Mapping[str, str]) -> bool:
    """Whether the user's own settings for this agent send it every call."""
    folder = user_folder(agent, environ)
    return folder is not None and _covers_calls(agent, _readable(folder / layouts()[agent].file))


def plugin_state(settings: Settings) -> bool | None:
    """Whether these Claude Code settings enable guardhook's plugin, if they say."""
    plugins = settings.get("enabledPlugins")
    states = [on for name, on in plugins.items() if name.startswith("guardhook@")] if isinstance(plugins, dict) else []
    return any(states) if states else None


def change_drops_hook(path: str, source: str, cwd: str, environ: Mapping[str, str]) -> bool:
    """Claude Code reports a settings change after the file was written, so only the outcome can be judged."""
    changed = _readable(Path(path))
    if changed.get("disableAllHooks"):
        return True
    project = Path(environ.get("CLAUDE_PROJECT_DIR") or cwd)
    everywhere = [changed, *map(_readable, settings_files("claude", project, environ))]
    if any(_covers_calls("claude", settings) for settings in everywhere):
        return False
    if plugin_state(changed) is False:
        return True
    if "CLAUDE_PLUGIN_ROOT" in environ or any(map(plugin_state, everywhere)):
        return False
    # This hook is running and nothing registers it any more: it was in the changed file, if `install` writes there.
    return source in ("user_settings", "project_settings")


def _covers_calls(agent: str, settings: Settings) -> bool:
    layout = layouts()[agent]
    heard = {found.event for found in registered_in(agent, settings) if not found.narrowed}
    return {layout.gates[0], layout.events[0]} <= heard


def _readable(path: Path) -> Settings:
    """An agent takes no hooks from a file that it cannot parse."""
    try:
        return read_settings(path)
    except (SettingsError, ValueError):
        return {}


def _objects(value: object) -> list[tuple[int, Settings]]:
    items = value if isinstance(value, list) else []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]


def _has_usual_shape(settings: Settings, events: Mapping[str, object]) -> bool:
    hooks = settings.get("hooks") or {}
    return isinstance(hooks, dict) and all(isinstance(hooks.get(event, []), list) for event in events)


def _without(agent: str, settings: Settings, unwanted: list[Registered]) -> Settings:
    """Also drops the groups, events and `hooks` table that this leaves empty."""
    if not unwanted:
        return settings
    hooks = dict(settings["hooks"])
    for found in reversed(unwanted):
        groups, (index, place) = list(hooks[found.event]), found.position
        others = (
            groups[index]["hooks"][:place] + groups[index]["hooks"][place + 1 :] if layouts()[agent].grouped else []
        )
        groups[index : index + 1] = [{**groups[index], "hooks": others}] if others else []
        hooks[found.event] = groups
        if not groups:
            del hooks[found.event]
    if hooks or layouts()[agent].header:  # a file with a header is for hooks alone, and needs the table
        return {**settings, "hooks": hooks}
    return {key: value for key, value in settings.items() if key != "hooks"}


def registered_option(line: str, option: str) -> Path | None:
    words = words_of(line)
    return Path(words[words.index(option) + 1]) if option in words[:-1] else None
