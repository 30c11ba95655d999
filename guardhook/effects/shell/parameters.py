"""The values of `$name` and `${...}`."""

from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from tree_sitter import Node

from guardhook.effects.model import NOTHING, UNKNOWN, Data
from guardhook.effects.programs.values import COMPUTED, joined, transformed, with_text
from guardhook.effects.shell.syntax import text_of
from guardhook.patterns import lazy_pattern

if TYPE_CHECKING:
    from guardhook.effects.shell.interpreter import Shell

_USUAL = {"IFS": " \t\n", "TMPDIR": "/tmp", "TMP": "/tmp", "TEMP": "/tmp", "SHELL": "/bin/sh", "BASH": "/bin/bash"}
_UNDER_HOME = {
    "HOME": "",
    "USERPROFILE": "",
    "ZDOTDIR": "",
    "XDG_CONFIG_HOME": "/.config",
    "XDG_STATE_HOME": "/.local/state",
    "XDG_DATA_HOME": "/.local/share",
    "XDG_CACHE_HOME": "/.cache",
    "CLAUDE_CONFIG_DIR": "/.claude",
    "CODEX_HOME": "/.codex",
}
_NUMBERS = frozenset({"?", "$", "!", "#", "-", "_", "RANDOM", "SECONDS", "LINENO", "PPID", "UID", "EUID", "PIPESTATUS"})
_NAMES = frozenset({"variable_name", "special_variable_name", "subscript"})
_SLICE = lazy_pattern(r" ?\(?(-?\d{1,9})\)?(?::(-?\d{1,9}))?$")
_TRIMMED_CHARACTERS = 1024


def lookup(shell: "Shell", name: str) -> list[Data]:
    """A variable's value; several for `$@`."""
    scope = shell.scope
    if name in scope.variables:
        if name in scope.alternatives:
            shell.branching.add(name)
        return [scope.variables[name]]
    if name in ("@", "*"):
        return scope.arguments[1:] if scope.arguments else [COMPUTED]
    if name.isascii() and name.isdigit() or name == "BASH_SOURCE":  # noqa: RUF021
        position = int(name[:9]) if name.isdigit() else 0
        if not scope.arguments:
            return [COMPUTED if position else Data("/bin/sh")]
        return scope.arguments[position : position + 1] or [Data("")]
    if name in _NUMBERS:
        return [COMPUTED]
    if name in _UNDER_HOME:
        return [Data(shell.trace.home + _UNDER_HOME[name])]
    if name in ("USER", "LOGNAME"):
        return [Data(shell.trace.home.rpartition("/")[2])]
    if name == "PWD" or name in _USUAL:
        return [Data(_USUAL.get(name, scope.cwd))]
    if name == "CLAUDE_PROJECT_DIR":
        return [Data(shell.trace.start)]
    earlier = shell.trace.surroundings.variable(name)
    return [Data(UNKNOWN, variables=(name,)) + (with_text(earlier, "") if earlier else NOTHING)]


def expand_parameter(shell: "Shell", node: Node) -> list[Data]:
    from guardhook.effects.shell.words import expand_value

    if node.type == "simple_expansion":
        name = text_of(node).strip()[1:]
        if name[:1].isdigit() and name[1:]:  # `$1a` is `${1}a`
            return [lookup(shell, name[0])[0] + Data(name[1:])]
        return lookup(shell, name)
    children = node.children[1:-1]
    at = next((at for at, child in enumerate(children) if child.type in _NAMES), None)
    if at is None:
        shell.scan(node)
        return [COMPUTED]
    prefix = children[0].type if at else ""
    name, values = _named(shell, children[at])
    if prefix == "#" or (prefix == "!" and children[at].type == "subscript"):  # a length, or an array's keys
        return [COMPUTED]
    if prefix == "!":
        target = values[0].text if values else ""
        return lookup(shell, target) if target.isidentifier() else [Data(UNKNOWN, variables=("*",))]
    if at + 1 == len(children):
        return values

    shell.trace.descend()
    operator, rest = children[at + 1].type, children[at + 2 :]
    if operator in ("/", "//", "/#", "/%"):
        cut = next((index for index, child in enumerate(rest) if child.type == "/"), len(rest))
        operands = [expand_value(shell, rest[:cut]), expand_value(shell, rest[cut + 1 :])]
    else:
        operands = [expand_value(shell, rest)]
    shell.trace.depth -= 1
    if operator in (":-", "-", ":=", "="):
        return _with_default(shell, name, values, operands[0], assigns="=" in operator)
    if operator in (":+", "+"):
        return [operands[0]] if any(value.text for value in values) else [Data("")]
    if operator in (":?", "?"):
        return values
    if operator == ":" and len(values) != 1:
        return values
    return [_edited(value, operator, operands) for value in values]


def _named(shell: "Shell", node: Node) -> tuple[str, list[Data]]:
    if node.type != "subscript":
        return text_of(node), lookup(shell, text_of(node))
    shell.scan(node)
    name, _, index = text_of(node).removesuffix("]").partition("[")
    items = shell.scope.arrays.get(name)
    if items is None:
        return name, lookup(shell, name)
    if index.isdecimal() and len(index) < 9:
        return name, items[int(index) : int(index) + 1] or [Data("")]
    return name, items


def _with_default(shell: "Shell", name: str, values: list[Data], default: Data, assigns: bool) -> list[Data]:
    value = joined(values)
    inherited = value.text == UNKNOWN and name not in shell.scope.variables
    if value.text and not (inherited and default.text):
        return values
    # An inherited variable may be unset, so the default is the best guess at the text, and both are origins.
    value = default + with_text(value, "")
    if assigns:
        shell.scope.set(name, value)
    return [value]


def _edited(value: Data, operator: str, operands: list[Data]) -> Data:
    text, pattern = value.text, operands[0].text
    if operator in ("#", "##", "%", "%%") and len(text) + len(pattern) < _TRIMMED_CHARACTERS and text != UNKNOWN:
        return with_text(value, _trimmed(text, operator, pattern))
    if UNKNOWN not in text + pattern:
        if operator in ("/", "//") and pattern and not any(mark in pattern for mark in "*?["):
            count = _TRIMMED_CHARACTERS if operator == "//" and len(operands[1].text) < _TRIMMED_CHARACTERS else 1
            return with_text(joined([value, operands[1]]), text.replace(pattern, operands[1].text, count))
        if operator == ":" and (bounds := _SLICE.match(pattern)):
            return with_text(value, text[int(bounds[1]) :][: int(bounds[2]) if bounds[2] else None])
        if operator in (",,", "^^"):
            return with_text(value, text.lower() if operator == ",," else text.upper())
    return transformed(joined([value, *(with_text(operand, "") for operand in operands)]))


def _trimmed(text: str, operator: str, pattern: str) -> str:
    cuts = range(len(text) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        if fnmatchcase(text[:cut] if operator[0] == "#" else text[cut:], pattern):
            return text[cut:] if operator[0] == "#" else text[:cut]
    return text
