"""The files and folders whose change is a hazard. The knowledge is in locations.toml."""

from functools import cache, lru_cache
from pathlib import Path

from guardhook.content.path_table import PathRow, PathTable, parts_of
from guardhook.content.paths import PathKind
from guardhook.disk import has_glob
from guardhook.effects.catalog.setting import Setting
from guardhook.effects.catalog.settings_text import registrations


class Location(PathRow, frozen=True, kw_only=True):
    rule: str
    on: frozenset[str]  # "write", "delete", "permissions"
    words: tuple[str, ...] = ()  # a person who wanted just this would use one of them, so none is a common word
    keys: tuple[str, ...] = ()  # for a file of settings: only a change under a key that has one of these in it counts
    names_host: str = ""  # only a new line counts in which this expression's group finds another machine
    hooks: bool = False  # an agent loads hooks from it, or can be told there not to


@cache
def location_table() -> PathTable[Location]:
    return PathTable(Path(__file__).with_suffix(".toml"), Location)


@lru_cache(maxsize=1024)
def _locations_at(path: str, home: str) -> tuple[Location, ...]:
    return tuple(location_table().matching(parts_of(path, home), globs=True))


def locations_of(path: str, setting: Setting) -> tuple[str, tuple[Location, ...]]:
    """The name under which a file takes effect, and its rows. Dotfiles are often links to a folder kept elsewhere."""
    home = setting.disk.home
    found = _locations_at(path, home)
    if not found or any(row.hooks for row in found):
        for name in _possible_links(path, setting):
            live = home + name[1:]
            if live != path and setting.disk.exists(live) and setting.disk.resolve(live) == path:
                return live, _locations_at(live, home)
    return path, found or _moved_settings(path, setting)


def _moved_settings(path: str, setting: Setting) -> tuple[Location, ...]:
    """A variable can move an agent's settings anywhere. There they are known by their name and the hook in them."""
    name = "/" + path.rpartition("/")[2]
    usual = next((file for file in home_files(hooks_only=True) if file.endswith(name)), None)
    if usual is None or setting.in_project(path) or not registrations(setting.disk.read_text(path) or "", path):
        return ()
    return _locations_at(setting.disk.home + usual[1:], setting.disk.home)


def _possible_links(path: str, setting: Setting) -> tuple[str, ...]:
    """In a dotfiles repository its own files are ordinary work, short of the ones that hold the hook."""
    if not setting.in_project(path) and not setting.kinds(path) & {PathKind.DISPOSABLE, PathKind.INSTRUCTIONS}:
        return home_files(hooks_only=False)
    return home_files(hooks_only=True) if path.endswith((".json", ".toml")) else ()


@cache
def home_files(*, hooks_only: bool) -> tuple[str, ...]:
    rows = [row for row in location_table().rows if row.hooks or not hooks_only]
    return tuple(
        path for row in rows for path in row.paths if path[0] == "~" and path[-1] != "/" and not has_glob(path)
    )
