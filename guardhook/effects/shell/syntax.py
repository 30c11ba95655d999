"""Parses with tree-sitter, and evens out where its grammar departs from the shell's."""

import re
import threading
import time

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from guardhook import limits
from guardhook.effects.shell.heredocs import as_here_strings
from guardhook.effects.shell.misreadings import corrections
from guardhook.errors import OverLimit

_LANGUAGE = Language(tree_sitter_bash.language())
_parsers = threading.local()

# Valid shell that the grammar rejects, and a spelling with the same effects that it accepts.
_REPAIRS = (
    (rb"\\\n", b""),
    (rb"(?<=\d)<>", b">>"),
    (rb"<>", b"<"),
    (rb"(^|[;&|(\n]|\bdo |\bthen )( *)\{(?=[^\s{}]*,)", rb"\1\2''{"),
    (rb"(<<-? ?(['\"]?)\w+\2[^\n;&|]{0,200})(?:;|&(?![&>\d]))(?= *[^\s;])", rb"\1 &&"),
    (rb"(<<-? ?(['\"]?)\w+\2[^\n;&|]{0,200})[;&] *\n", rb"\1\n"),
    (rb"(<<-? ?(['\"]?)\w+\2)(?=[|>&])", rb"\1 "),
    (rb"(\d?>>? ?[^\s<>|;&]+) +(<<< ?(?:\"[^\"]*\"|'[^']*'|[^\s;|&]+))", rb"\2 \1"),
    (rb"\$(?=[\s|;)/\\.,%^=+:\]}]|$)", rb"\\$"),
    (rb"(\bfor \w+) *;? *do\b", rb'\1 in "$@"; do'),
    (rb"\\$", b""),
    (rb"\)(?: \d?>(?:&\d| ?/dev/null)){1,2}(?= ?(?:[;&|\n]|$))", b")"),
)
_CORRECTION_ROUNDS = 16
_REPAIRED_BYTES = 64 * 1024
_CHUNK = 2048
_SECONDS_TO_START = 0.1
_SECONDS_PER_BYTE = 4e-6  # several times what the densest valid shell takes
_TANGLED = "The command is too tangled to parse with certainty. Split it into smaller commands."
_OPERATORS = frozenset({"&&", "||", "|", "|&"})
_CHAINS = frozenset({"list", "pipeline", "negated_command"})
_HEREDOC_TAIL = frozenset({"pipeline", "&&", "||"})
REDIRECTS = frozenset({"file_redirect", "heredoc_redirect", "herestring_redirect"})


class Step:
    """One command of a list or a pipeline."""

    __slots__ = ("node", "operator", "redirects")

    def __init__(self, operator: str, node: Node | None) -> None:
        self.operator = operator  # what joins it to the step before
        self.node = node
        self.redirects: list[Node] = []


def text_of(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def parse(command: str) -> Node:
    source = command.encode("utf-8", "replace").replace(b"\0", b"")
    if source.count(b"|") > limits.SHELL_PIPES:
        _check_pipes(source)
    root = _parse(source)
    if not root.has_error or len(source) > _REPAIRED_BYTES:
        return root
    if source.count(b"<<") > 1 and (spelled := as_here_strings(source)) != source:
        source = spelled
        if not (repaired := _parse(source)).has_error:
            return repaired
    for pattern, replacement in _REPAIRS:
        source, count = re.subn(pattern, replacement, source)
        if count and not (repaired := _parse(source)).has_error:
            return repaired
    return root


def _check_pipes(source: bytes) -> None:
    """An error after a long pipeline takes quadratic memory. With `&` for `|`, pipes can be told from text safely."""
    root = _tree(source.replace(b"|", b"&"))
    nodes = (root.descendant_for_byte_range(*match.span()) for match in re.finditer(rb"\|", source))
    if sum(1 for node in nodes if node and node.type == "&") > limits.SHELL_PIPES:
        raise OverLimit(f"The command has over {limits.SHELL_PIPES:,} pipes. Split it into smaller ones.")


def _parse(source: bytes) -> Node:
    for _ in range(_CORRECTION_ROUNDS):
        root = _tree(source)
        edits = sorted(set(corrections(root, source))) if b"\n" in source or b"0" in source else ()
        if not edits:
            return root
        parts: list[bytes] = []
        at = 0
        for start, end, text in edits:
            parts += (source[at:start], text)
            at = end
        source = b"".join([*parts, source[at:]])
    if root.has_error:
        return root
    raise OverLimit(_TANGLED)


def _tree(source: bytes) -> Node:
    if not hasattr(_parsers, "parser"):
        _parsers.parser = Parser(_LANGUAGE)
    parser: Parser = _parsers.parser
    if len(source) > _CHUNK:
        _check_pace(parser, source)
    return parser.parse(source).root_node


def _check_pace(parser: Parser, source: bytes) -> None:
    """Recovering from errors can take quadratic time, and a parse of plain bytes cannot be interrupted."""
    deadline = time.thread_time() + _SECONDS_TO_START + len(source) * _SECONDS_PER_BYTE
    parser.parse(lambda at, _: source[at : at + _CHUNK] if time.thread_time() < deadline else b"")
    if time.thread_time() >= deadline:
        raise OverLimit(_TANGLED)


def steps_of(statement: Node) -> list[Step]:
    """A statement as a flat chain.

    The grammar hangs a redirect on the whole list before it, and puts the rest of a line inside its heredoc.
    """
    steps: list[Step] = []
    operator = ""
    pending: list[Node | list[Node] | None] = [statement]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            steps[-1].redirects += item
            continue
        kind = item.type if item else ""
        if item and kind in _CHAINS:
            pending += reversed(item.children)
        elif item and kind == "redirected_statement":
            redirects = [child for child in item.children if child.type in REDIRECTS]
            for redirect in reversed(redirects):
                if redirect.type == "heredoc_redirect":
                    tail = [child for child in redirect.children if child.type in _HEREDOC_TAIL]
                    pending += reversed(tail + redirect.children_by_field_name("right"))
            pending += (redirects, item.child_by_field_name("body"))
        elif kind in _OPERATORS:
            operator = kind
        elif kind not in ("!", "comment"):
            steps.append(Step(operator, item))
            operator = ""
    return steps
