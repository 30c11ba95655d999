"""What each language's library calls do, loaded from apis/*.toml."""

import os
from functools import cache

import msgspec
import tomli
from msgspec import Struct


class Api(Struct, frozen=True, forbid_unknown_fields=True):
    """A row. In `names`, `fs.readFile` also matches `fs.promises.readFile`, and `*.unlink` matches any receiver."""

    does: str  # a key of operations.OPERATIONS
    names: tuple[str, ...]
    examples: tuple[tuple[str, str], ...]  # code, and its effects as the tests spell them
    parameters: tuple[str, ...] = ()  # the names by which the leading arguments may be given
    on_receiver: bool = False  # the object that it is called on is the first argument
    attribute: bool = False  # it is a value, and needs no call
    gives: str = ""  # the name under which the result's own methods are listed; for a `service`, its name


class ApiTable:
    def __init__(self, rows: list[Api]) -> None:
        self.rows = rows
        self._by_name = {name: row for row in rows for name in row.names if row.does != "service"}
        self._services = {name: row.gives for row in rows for name in row.names if row.does == "service"}

    def service_of(self, name: str) -> str:
        """Whose library a dotted name lies in."""
        parts = name.split(".", 2)
        return self._services.get(parts[0]) or self._services.get(".".join(parts[:2]), "")

    def find(self, name: str) -> Api | None:
        row = self._by_name.get(name)
        if row is None and "." in name:
            last = name.rpartition(".")[2]
            row = self._by_name.get(f"{name.partition('.')[0]}.{last}") or self._by_name.get(f"*.{last}")
        return row


@cache
def api_table(language: str) -> ApiTable:
    with open(os.path.join(os.path.dirname(__file__), "apis", f"{language}.toml"), "rb") as file:
        return ApiTable(msgspec.convert(tomli.load(file)["api"], list[Api]))
