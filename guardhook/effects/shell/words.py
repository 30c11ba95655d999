"""Expands words: quotes, braces, tildes, parameters and substitutions, then splitting into fields.

Globs stay as they are until a program uses the word as a path.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tree_sitter import Node

from guardhook.disk import absolute
from guardhook.effects.model import NOTHING, UNKNOWN, Data
from guardhook.effects.programs.escapes import unescape
from guardhook.effects.programs.values import COMPUTED, joined, part_of, with_text
from guardhook.effects.shell.braces import expand_braces
from guardhook.effects.shell.parameters import expand_parameter, lookup
from guardhook.effects.shell.syntax import text_of
from guardhook.patterns import lazy_pattern

if TYPE_CHECKING:
    from guardhook.effects.shell.interpreter import Shell

# Unquoted text, text that is final, or None between two fields.
Piece = str | Data | None

_EMPTY = Data("")
_ESCAPE_OR_VARIABLE = lazy_pattern(r"(\\.|\$[A-Za-z_]\w*|\$\{\w+\}|\$[\d@*])", re.S)
_ESCAPED_IN_QUOTES = lazy_pattern(r'\\([$`"\\])|\\\n')
_NEEDS_CARE = lazy_pattern(r"[\\{~$\ufffc]")
_BLANKS = lazy_pattern(r"[ \t\n]+")
_PARAMETERS = frozenset({"simple_expansion", "expansion"})
_GROUPS = frozenset({"concatenation", "command_name", "translated_string", "brace_expression", "variable_assignment"})


def expand_words(shell: "Shell", nodes: Sequence[Node]) -> list[Data]:
    fields: list[Data] = []
    at = 0
    while at < len(nodes):
        start = at
        at += 1
        while at < len(nodes) and nodes[at - 1].end_byte == nodes[at].start_byte:  # the grammar cuts some words in two
            at += 1
        node = nodes[start]
        if at == start + 1 and node.type in ("word", "number") and not _NEEDS_CARE.search(text := text_of(node)):
            fields.append(Data(text))
            continue
        pieces = _pieces(shell, nodes[start:at], split=True)
        braced = any(isinstance(piece, str) and "{" in piece for piece in pieces)
        for word in expand_braces(pieces, shell.trace.spend) if braced else (pieces,):
            fields += _fields(shell, word)
    return fields


def expand_value(shell: "Shell", nodes: Sequence[Node]) -> Data:
    """As on the right of an assignment: no braces and no splitting."""
    return joined(_fields(shell, _pieces(shell, nodes, split=False)), " ") if nodes else _EMPTY


def expand_heredoc(shell: "Shell", body: Node) -> Data:
    """The grammar finds `$` in a heredoc but misses backticks, so those are picked out of the text between."""
    source, base = body.text or b"", body.start_byte
    parts, at = [], 0
    for child in body.named_children:
        if child.type != "heredoc_content":
            parts += _heredoc_text(shell, source[at : child.start_byte - base].decode("utf-8", "replace"))
            parts.append(expand_value(shell, [child]))
            at = child.end_byte - base
    return joined([*parts, *_heredoc_text(shell, source[at:].decode("utf-8", "replace"))])


def _heredoc_text(shell: "Shell", text: str) -> list[Data]:
    parts, at = [], 0
    for found in re.finditer(r"\\([$`\\])|\\\n|`([^`]*)`|\$\(([^()]*)\)|\$\{?(\w+)\}?", text):
        parts.append(shell.literal(text[at : found.start()]))
        if found[4]:
            parts += lookup(shell, found[4])
        elif code := found[2] or found[3]:
            parts.append(shell.substitute(code))
        else:
            parts.append(Data(found[1] or ""))
        at = found.end()
    return [*parts, shell.literal(text[at:])]


def _pieces(shell: "Shell", nodes: Sequence[Node], split: bool) -> list[Piece]:
    pieces: list[Piece] = []
    bare: list[str] = []
    pending = list(reversed(nodes))
    while pending:
        node = pending.pop()
        if node.type in _GROUPS:
            pending += reversed(node.children)
        elif (found := _special(shell, node, split)) is not None:
            translated = node.type == "string" and bare[-1:] == ["$"]  # $"..."
            pieces += _unquoted(shell, "".join(bare[:-1] if translated else bare), split) + found
            bare = []
        else:
            if node.named_child_count:
                shell.scan(node)
            bare.append(text_of(node))
    return pieces + _unquoted(shell, "".join(bare), split)


def _special(shell: "Shell", node: Node, split: bool) -> list[Piece] | None:
    kind = node.type
    if kind == "raw_string":
        return [shell.literal(text_of(node)[1:-1])]
    if kind == "string":
        return _quoted(shell, node)
    if kind == "ansi_c_string":
        return [shell.literal(unescape(text_of(node)[2:-1]))]
    if kind == "process_substitution":
        return [shell.open_pipe(node)]
    values = _expansion(shell, node)
    return None if values is None else _split(shell, values, split)


def _expansion(shell: "Shell", node: Node) -> list[Data] | None:
    kind = node.type
    if kind in _PARAMETERS:
        return expand_parameter(shell, node)
    if kind == "command_substitution":
        return [shell.substitute(node)]
    if kind == "arithmetic_expansion":
        shell.scan(node)
        return [COMPUTED]
    return None


def _unquoted(shell: "Shell", text: str, split: bool) -> list[Piece]:
    """The grammar leaves some variables in plain text, such as the last one in `a/$b/$c-$d.txt`."""
    pieces: list[Piece] = []
    for at, part in enumerate(_ESCAPE_OR_VARIABLE.split(text) if "\\" in text or "$" in text else (text,)):
        if at % 2 and part[0] == "$":
            pieces += _split(shell, lookup(shell, part[1:].strip("{}")), split)
        elif at % 2:
            pieces.append(shell.literal(part[1:].strip("\n")))
        elif part:
            pieces.append(shell.literal(part) if UNKNOWN in part else part)
    return pieces


def _quoted(shell: "Shell", node: Node) -> list[Piece]:
    """The text between expansions is cut from the source, as the grammar's own nodes leave out line ends."""
    source, base = node.text or b"", node.start_byte
    pieces: list[Piece] = []
    at = source.find(b'"') + 1

    def add_text(end: int) -> None:
        text = source[at:end].decode("utf-8", "replace")
        if text:
            pieces.append(shell.literal(_ESCAPED_IN_QUOTES.sub(r"\1", text) if "\\" in text else text))

    expanded = False
    for child in node.named_children if b"$" in source or b"`" in source else ():
        if child.type != "string_content":
            own = child.text or b""
            add_text(child.end_byte - base - len(own.lstrip()))
            for position, value in enumerate(_expansion(shell, child) or ()):
                pieces += (None, value) if position else (value,)
            at, expanded = child.end_byte - base, True
    add_text(len(source) - 1)
    return pieces if pieces or expanded else [_EMPTY]


def _split(shell: "Shell", values: list[Data], split: bool) -> list[Piece]:
    if not split:
        return [joined(values, " ")]
    separators = shell.scope.variables.get("IFS")
    blanks = re.compile(f"[{re.escape(separators.text[:16])}]+") if separators and separators.text else _BLANKS
    pieces: list[Piece] = []
    for position, value in enumerate(values):
        parts = blanks.split(value.text)
        shell.trace.spend(len(parts) >> 4)
        for index, part in enumerate(parts):
            if index or position:
                pieces.append(None)
            if part:
                # What follows an unresolved start is the input of some filter, and just as unresolved.
                vague = index and value.computed and value.text[0] == UNKNOWN and part[0] != UNKNOWN
                pieces.append(with_text(value, UNKNOWN + part) if vague else part_of(value, part))
    return pieces


def _fields(shell: "Shell", pieces: list[Piece]) -> list[Data]:
    fields: list[Data] = []
    parts: list[Data] = []
    for at, piece in enumerate([*pieces, None]):
        if piece is None:
            if parts:
                fields.append(joined(parts))
            parts = []
        elif isinstance(piece, Data):
            parts.append(_EMPTY if piece is NOTHING else piece)
        elif "~" in piece:
            parts.append(_tilde(shell, piece, not parts or parts[-1].text.endswith("="), at == len(pieces) - 1))
        elif piece:
            parts.append(Data(piece))
    return fields


def _tilde(shell: "Shell", text: str, starts: bool, ends: bool) -> Data:
    before, _, after = text.partition("~")
    user, slash, rest = after.partition("/")
    if not ((starts and not before) or (before[-1:] == "=" and before[:-1].isidentifier())) or not (slash or ends):
        return Data(text)
    home = Data(absolute("~" + user, shell.scope.cwd, shell.trace.home)) if user else lookup(shell, "HOME")[0]
    return with_text(home, before + home.text + slash + rest)
