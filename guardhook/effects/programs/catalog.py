"""Finds the row for a program, parsing only the table that holds it."""

import os
import re
from fnmatch import fnmatchcase
from functools import cache

import msgspec
import tomli

from guardhook.effects.programs.rows import Program

_TABLES = os.path.join(os.path.dirname(__file__), "tables")
_GUESSES = 8
_NAMES = re.compile(r"\nnames = \[([^\]]*)\]")


class Programs:
    """The built-in rows, under a user's own."""

    def __init__(self, extra: tuple[Program, ...] = ()) -> None:
        self._extra = {name: row for row in extra for name in row.names}
        self.identity = msgspec.json.encode(extra)

    def find(self, name: str) -> Program | None:
        plain = name.lower().removesuffix(".exe").removesuffix(".cmd")
        for spelling in (name, plain, plain.rstrip("0123456789.-"), plain.partition(".")[0] + ".*"):
            if spelling in self._extra:
                return self._extra[spelling]
            if table := _index().get(spelling):
                return rows_in(table)[spelling]
        return None

    def matching(self, pattern: str) -> list[str]:
        """The programs that a name such as `c?rl` may stand for. A pattern that fits many tells nothing."""
        names = [name for name in _index() if fnmatchcase(name, pattern)]
        return names if len(names) <= _GUESSES else []


def tables() -> list[str]:
    return sorted(name for name in os.listdir(_TABLES) if name.endswith(".toml"))


@cache
def rows_in(table: str) -> dict[str, Program]:
    rows = msgspec.convert(tomli.loads(_text(table))["programs"], list[Program])
    return {name: row for row in rows for name in row.names}


@cache
def _index() -> dict[str, str]:
    """Picking out the `names` lines costs a fiftieth of parsing every table."""
    return {
        name: table for table in tables() for names in _NAMES.findall(_text(table)) for name in names.split('"')[1::2]
    }


def _text(table: str) -> str:
    with open(os.path.join(_TABLES, table), encoding="utf-8") as file:
        return file.read()
