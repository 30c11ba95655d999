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

if TYPE_CHECKING:
    from guardhook.effects.shell.interpreter import Shell

# Unquoted text, text that is final, or None between two fields.
Piece = str | Data | None

_EMPTY = Data("")
_ESCAPED = re.compile(r"\\(.)", re.S)
_ESCAPED_IN_QUOTES = re.compile(r'\\([$`"\\])|\\\n')
_NEEDS_CARE = re.compile(r"[\\{~\ufffc]")
_BLANKS = re.compile(r"[ \t\n]+")
_PARAMETERS = frozenset({"simple_expansion", "expansion"})
_GROUPS = frozenset({"concatenation", "command_name", "translated_string", "brace_expression"})


def expand_words(shell: "Shell", nodes: Sequence[Node]) -> list[Data]:
    fields: list[Data] = []
    at = 0
    while at < len(nodes):
        start = at
        at += 1
        while at < len(nodes) and _touches(nodes[at - 1], nodes[at]):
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


def _touches(left: Node, right: Node) -> bool:
    """The grammar sometimes cuts a word in two, and always does at a backslash and newline."""
    gap = right.start_byte - left.end_byte
    if gap != 2 or right.start_point[1] != 0:
        return gap == 0
    parent = right.parent
    at = left.end_byte - parent.start_byte if parent else -1
    return parent is not None and at >= 0 and (parent.text or b"")[at : at + 2] == b"\\\n"


def _pieces(shell: "Shell", nodes: Sequence[Node], split: bool) -> list[Piece]:
    pieces: list[Piece] = []
    pending = list(reversed(nodes))
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in _GROUPS:
            pending += reversed(node.children)
        elif kind == "raw_string":
            pieces.append(shell.literal(text_of(node)[1:-1]))
        elif kind == "string":
            pieces += _quoted(shell, node)
        elif kind == "ansi_c_string":
            pieces.append(shell.literal(unescape(text_of(node)[2:-1])))
        elif kind == "process_substitution":
            pieces.append(shell.open_pipe(node))
        elif (values := _expansion(shell, node)) is not None:
            pieces += _split(shell, values) if split else [joined(values, " ")]
        elif kind == "variable_assignment":
            pending += reversed(node.children)
        elif kind == "$" and pending and pending[-1].type == "string":
            continue  # $"..." is a translated string
        elif kind == "$" and pending and (name := re.match(r"\w+", rest := text_of(pending[-1]))):
            pending.pop()  # the grammar sometimes parts a variable from its dollar sign
            values = lookup(shell, name[0])
            pieces += [*(_split(shell, values) if split else values), *_unquoted(shell, rest[name.end() :])]
        else:
            if node.named_child_count:
                shell.scan(node)
            pieces += _unquoted(shell, text_of(node))
    return pieces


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


def _unquoted(shell: "Shell", text: str) -> list[Piece]:
    if UNKNOWN in text:
        return [shell.literal(_ESCAPED.sub(r"\1", text))]
    if "\\" not in text:
        return [text]
    parts = _ESCAPED.split(text)
    return [Data(part.strip("\n")) if at % 2 else part for at, part in enumerate(parts) if part]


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


def _split(shell: "Shell", values: list[Data]) -> list[Piece]:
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
