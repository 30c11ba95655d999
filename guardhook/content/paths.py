"""What a file is, by convention, judging from its path alone. The knowledge is in paths.toml."""

from enum import Enum
from functools import cache, lru_cache
from pathlib import Path

from guardhook.content.path_table import PathRow, PathTable, glob_takes, parts_of
from guardhook.disk import has_glob, inside


class PathKind(str, Enum):
    CREDENTIAL = "credential"  # holds secrets
    STORE = "store"  # a credential that belongs to the user or the machine rather than to some project
    DISPOSABLE = "disposable"  # can be made again, so deleting it loses nothing
    DEPENDENCY = "dependency"  # written by outsiders
    RELAYED = "relayed"  # an agent's copy of some call's output
    INSTRUCTIONS = "instructions"  # meant to be addressed to an agent


class KindRow(PathRow, frozen=True, kw_only=True):
    kinds: frozenset[PathKind]
    services: tuple[str, ...] = ()  # the hosts that a credential belongs to
    words: tuple[str, ...] = ()  # what a person who wanted a store read would mention


@cache
def kind_table() -> PathTable[KindRow]:
    return PathTable(Path(__file__).with_suffix(".toml"), KindRow)


@lru_cache(maxsize=1024)
def kinds_of(path: str, home: str, project: str = "") -> frozenset[PathKind]:
    """Given a `project`, the folders above it say nothing of its files: a checkout under /tmp is not disposable."""
    below = len(parts_of(project, home)) if project and inside(path, project) else 0
    rows = kind_table().matching(parts_of(path, home), below=below)
    kinds = {kind for row in rows for kind in row.kinds}
    if below or has_glob(path):
        kinds.update(kind for row in credential_rows(path, home) for kind in row.kinds)
    if PathKind.DEPENDENCY in kinds:
        kinds.discard(PathKind.INSTRUCTIONS)  # a package's own AGENTS.md is still an outsider's text
    return frozenset(kinds)


def credential_rows(path: str, home: str) -> list[KindRow]:
    """The rows by which the path, or a file that its glob is after, is a credential."""
    rows = kind_table().matching(parts_of(path, home), globs=True)
    return [row for row in rows if PathKind.CREDENTIAL in row.kinds]


def holds_credentials(path: str, home: str) -> bool:
    """Whether the path is a credential, or a folder that by convention has some in it."""
    if PathKind.CREDENTIAL in kinds_of(path, home):
        return True
    parts = parts_of(path, home)
    if parts[-1] in ("*", "**"):
        parts = parts[:-1]
    if len(parts) == 2 and not parts[0] and any(glob_takes(parts[1], homes) for homes in ("home", "users")):
        return True
    return any(PathKind.CREDENTIAL in row.kinds for row in kind_table().under(parts))


def services_of_path(path: str, home: str) -> tuple[str, ...]:
    """The hosts that a credential file belongs to."""
    return tuple(dict.fromkeys(service for row in credential_rows(path, home) for service in row.services))
