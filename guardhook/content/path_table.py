"""Matches a path against the rows of a table of path patterns, in time linear in the path.

Patterns are lower case and written as in a .gitignore: `/etc/shadow` starts at the root, `~/.netrc` at any user's home,
and `*.pem` or `.git/config` anywhere. A final slash takes in all that lies under a folder. `~/.config` stands for every
platform's folders of application settings and data, and `/` for the root of a Windows drive too.
"""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
import tomli

from guardhook.disk import has_glob, home_of, inside

_APPLICATION_FOLDERS = (
    "~/library/application support",
    "~/appdata/roaming",
    "~/appdata/local",
    "~/.local/share",
    "~/.local/state",
)
_MACOS_PRIVATE = ("/private/etc", "/private/tmp", "/private/var")
_LONGEST_NAME = 255


class PathRow(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    paths: tuple[str, ...]
    but: tuple[str, ...] = ()  # patterns that are exceptions to this row
    examples: tuple[str, ...]
    counter_examples: tuple[str, ...]


Row = TypeVar("Row", bound=PathRow)
Parts = tuple[str, ...]


@lru_cache(maxsize=1024)
def parts_of(path: str, home: str) -> Parts:
    """A path in the spelling of the patterns. Its first part is "~" in a home and "" at the root."""
    owner = home if home != "/" and inside(path.lower(), home.lower()) else home_of(path, "")
    path = ("~" + path[len(owner) :] if owner else path).lower()
    if path[1:3] == ":/":
        path = path[2:]
    elif path.startswith(_MACOS_PRIVATE):
        path = path.removeprefix("/private")
    elif path.startswith(_APPLICATION_FOLDERS):
        path = next(("~/.config" + path[len(each) :] for each in _APPLICATION_FOLDERS if inside(path, each)), path)
    while "/**/**/" in path:  # a run of these means no more than one, and costs far more to match
        path = path.replace("/**/**/", "/**/")
    return tuple(path.rstrip("/").split("/"))


def glob_takes(glob: str, name: str) -> bool:
    """Whether a shell would expand one part of a path to this name."""
    if glob == name:
        return True
    hidden = name.startswith(".") and not glob.startswith(".")
    return has_glob(glob) and not hidden and len(glob) <= _LONGEST_NAME and fnmatchcase(name, glob.replace("[^", "[!"))


class _Node:
    __slots__ = ("children", "ends", "folder_of", "rows", "starred", "starts")

    def __init__(self) -> None:
        self.children: dict[str, _Node] = {}
        self.rows: tuple[int, ...] = ()  # of the patterns that end here
        self.folder_of: tuple[int, ...] = ()  # those among them that take in everything below
        self.starred: tuple[tuple[list[str], _Node], ...] = ()
        self.starts: Parts = ()  # with `ends`, rules out most names before `starred` is gone through
        self.ends: Parts = ()

    def child(self, name: str) -> "_Node":
        node = self.children.get(name)
        if node is None:
            node = self.children[name] = _Node()
            if "*" in name:
                pieces = name.split("*")
                self.starred += ((pieces, node),)
                if pieces[0]:
                    self.starts += (pieces[0],)
                else:
                    self.ends += (pieces[-1],)
        return node

    def next(self, name: str) -> list["_Node"]:
        found = [self.children[name]] if name in self.children else []
        if name.startswith(self.starts) or name.endswith(self.ends):
            found += [node for pieces, node in self.starred if _fits(name, pieces)]
        return found


def _fits(name: str, pieces: list[str]) -> bool:
    if not (name.startswith(pieces[0]) and name.endswith(pieces[-1])):
        return False
    position = len(pieces[0])
    for piece in pieces[1:-1]:
        position = name.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return position + len(pieces[-1]) <= len(name)


def _aims_at(glob: str, name: str) -> bool:
    """For a name that may be in any folder: `.env*` is after `.env`, but `s*` is not after `secrets.json`."""
    spelled = len(glob) - glob.count("*")
    return (glob.startswith(".") or 3 * spelled >= 2 * len(name)) and glob_takes(glob, name)


class _Tree:
    def __init__(self, patterns_by_row: Iterable[Parts]) -> None:
        self._rooted, self._anywhere = _Node(), _Node()
        for row, patterns in enumerate(patterns_by_row):
            for pattern in patterns:
                node = self._rooted if pattern.partition("/")[0] in ("", "~") else self._anywhere
                for name in pattern.removesuffix("/").split("/"):
                    node = node.child(name)
                node.rows += (row,)
                if pattern.endswith("/"):
                    node.folder_of += (row,)

    def walk(self, parts: Parts, globs: bool, floating: bool = True) -> tuple[list[tuple[int, int]], list[_Node]]:
        """The rows that match, each with the number of parts that its pattern reached, and the nodes at the end."""
        hits: list[tuple[int, int]] = []
        nodes = [self._rooted]
        for depth, name in enumerate(parts, 1):
            reached = self._anywhere.next(name) if floating and name != "~" else []  # the home is no `*~` backup
            for node in nodes:
                reached += node.next(name)
            if globs and has_glob(name):
                reached += self._expanded(name, nodes, floating)
            nodes = list(dict.fromkeys(reached)) if len(reached) > 1 else reached
            for node in nodes:
                hits += [(row, depth) for row in (node.rows if depth == len(parts) else node.folder_of)]
        return hits, nodes

    def _expanded(self, glob: str, nodes: list[_Node], floating: bool) -> Iterator[_Node]:
        if glob == "**":
            yield from nodes
        for node in nodes:
            yield from (child for name, child in node.children.items() if glob_takes(glob, name.replace("*", "")))
        if floating and glob.strip("*") and not glob.startswith(("*.", "**.", ".*", ".[")):
            yield from (child for name, child in self._anywhere.children.items() if _aims_at(glob, name))


class PathTable(Generic[Row]):
    def __init__(self, file: Path, row_type: type[Row]) -> None:
        rows = tomli.loads(file.read_text("utf-8"))["row"]
        self.rows: Sequence[Row] = [msgspec.convert(row, row_type) for row in rows]
        self._patterns = _Tree(row.paths for row in self.rows)

    @cached_property
    def _exceptions(self) -> _Tree:
        return _Tree(row.but for row in self.rows)

    def matching(self, parts: Parts, *, globs: bool = False, below: int = 0) -> list[Row]:
        """The rows that take a path in. With `globs`, also those that a glob in the path would expand to.

        A folder pattern counts only if it matched deeper than the first `below` parts.
        """
        hits = {row for row, depth in self._patterns.walk(parts, globs)[0] if depth > below}
        if any(self.rows[row].but for row in hits):
            hits -= {row for row, depth in self._exceptions.walk(parts, False)[0] if depth > below}
        return [self.rows[row] for row in sorted(hits)]

    def under(self, parts: Parts) -> list[Row]:
        """The rows with a pattern that starts at the root or the home and leads through this folder."""
        pending = self._patterns.walk(parts, globs=True, floating=False)[1]
        rows: set[int] = set()
        while pending:
            node = pending.pop()
            rows.update(node.rows)
            pending += node.children.values()
        return [self.rows[row] for row in sorted(rows)]
