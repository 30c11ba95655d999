"""The state of one shell, which a subshell copies."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from tree_sitter import Node

from guardhook.effects.model import Data

_ALTERNATIVES = 16


class Channel(Struct, frozen=True):
    """What a file descriptor is open on: a file, a socket or text."""

    name: Data
    cwd: str = ""
    append: bool = False
    socket: bool = False
    content: Data | None = None


class Scope:
    def __init__(self, cwd: str, variables: Mapping[str, Data] | None = None, arguments: Sequence[Data] = ()) -> None:
        self.cwd = cwd
        self.variables = dict(variables or ())
        self.arrays: dict[str, list[Data]] = {}
        self.alternatives: dict[str, list[Data]] = {}  # the other values that a variable may have, after a branch
        self.arguments = list(arguments)  # `$0` first; empty if they are not known
        self.functions: dict[str, Node] = {}
        self.aliases: dict[str, str] = {}
        self.descriptors: dict[str, Channel] = {}
        self.folders: list[str] = []  # the stack of `pushd`

    def copy(self) -> "Scope":
        scope = Scope(self.cwd, self.variables, self.arguments)
        scope.arrays = self.arrays.copy()
        scope.alternatives = self.alternatives.copy()
        scope.functions = self.functions.copy()
        scope.aliases = self.aliases.copy()
        scope.descriptors = self.descriptors.copy()
        scope.folders = self.folders.copy()
        return scope

    def set(self, name: str, value: Data) -> None:
        self.variables[name] = value
        self.arrays.pop(name, None)
        self.alternatives.pop(name, None)

    def may_still_hold(self, earlier: Mapping[str, Data]) -> None:
        """After code that may not have run, each variable may have its earlier value too."""
        for name, value in earlier.items():
            if self.variables.get(name, value) is not value and value.text:
                self.alternatives[name] = [value, *self.alternatives.get(name, ())][:_ALTERNATIVES]
