"""What the grammar gets wrong without a sign of error, and another spelling of each that it gets right."""

import re
from collections.abc import Iterator

from tree_sitter import Node

Edit = tuple[int, int, bytes]  # a span of the source, and what replaces it

_SUSPECTS = re.compile(
    rb"(?P<heredoc>(?<!<)<<(?P<tabs>-?)[ \t]*(?P<quote>['\"]|\\?)(?P<name>[\w.-]+))"
    rb"|(?P<glued>(?<=\S)\\\n(?=\S))|\\\r?\n|(?P<line>\n)|(?P<zero>(?<![\w$-])0(?:<(?!<)|>(?=&)))"
)
_ONE_LINE = frozenset({"command", "declaration_command", "unset_command", "file_redirect", "redirected_statement"})
_VERBATIM = frozenset({"raw_string", "ansi_c_string", "comment", "heredoc_body", "heredoc_content", "heredoc_redirect"})


def corrections(root: Node, source: bytes) -> Iterator[Edit]:
    at = 0
    while suspect := _SUSPECTS.search(source, at):
        start, at = suspect.span()
        node = root.descendant_for_byte_range(start, start + 1) if suspect.lastgroup else None
        if node is None:
            continue
        if node.type in _VERBATIM or node.type == "string_content":
            at = at if node.child_count else max(at, node.end_byte)
        elif suspect["heredoc"]:
            if node.type in ("<<", "<<-") and (edits := _renamed_heredoc(source, suspect)):
                yield from edits
                at = edits[-1][1]
        elif suspect["glued"]:  # a word goes on in the next line
            yield start, at, b""
        elif suspect["zero"]:  # descriptor 0 is taken for an argument
            if node.type in ("number", "word") and node.text == b"0":
                yield start, at, b" <"
        elif node.type == "word" and node.parent and node.parent.type != "expansion":
            yield at, at, b" "  # a line that starts with a backslash is joined to the one before
        elif node.type in _ONE_LINE:  # after a long pipeline, the next line is taken for more arguments
            end = max((c.end_byte for c in node.children if c.end_byte <= start and c.type != "comment"), default=start)
            yield end, end, b";"
            if node.type == "command" and (name := node.child_by_field_name("name")) and name.start_byte > start:
                # It knows no command of only assignments and redirects, so those two are parted as well.
                ends = [c.end_byte for c in node.children if c.type == "variable_assignment" and c.end_byte <= end]
                yield from ((last, last, b";") for last in ends[-1:])
            at = max(at, node.end_byte) if node.child_count > 256 else at


def _renamed_heredoc(source: bytes, opening: re.Match[bytes]) -> list[Edit]:
    """The grammar ends a heredoc at any line that starts with its delimiter. The shell wants the whole line."""
    name, body = opening["name"], source.find(b"\n", opening.end())
    if body < 0 or not re.match(rb"['\"]?[\s;&|<>)]", source[opening.end() : opening.end() + 2]):
        return []
    unique, misread = b"END_OF_TEXT_%d" % len(source), False
    for line in re.compile(rb"\n([ \t]*)" + re.escape(name) + rb"(\r?$|\))?", re.M).finditer(source, body):
        if line[2] is not None and not (line[1].strip(b"\t") if opening["tabs"] else line[1]):
            return [(*opening.span("name"), unique), (line.end(1), line.end(1) + len(name), unique)] if misread else []
        misread = True
    return [(*opening.span("name"), unique), (len(source), len(source), b"\n" + unique)] if misread else []
