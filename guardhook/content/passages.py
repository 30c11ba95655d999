"""Where a phrase stands: the block around it, and whether it is quoted."""

import re

from guardhook.content.scanning import byte_pattern

LONGEST_PASSAGE = 1500
_LONGEST_LEAD_IN = 400
_LONGEST_QUOTATION = 600
# A blank line, the next field of a YAML record, or the gap between two JSON strings.
_BREAK = r"""\n[ \t\f]*\n|\n *(?:- )?[a-z_]+: |", ?"|"\}|-->"""
_FIELD = r"""(?:["']: ?\[?|^\s*(?:- )?[\w-]+: |^\s*- |^\s*\[?|["'], ?|\S,)$"""
_QUOTES = [(pair[0].encode(), pair[1].encode()) for pair in ('""', "''", "``", "“”", "«»", "「」", "„“")]


def mark_escaped_breaks(text: str) -> str:
    """Put a form feed before each escaped line break, so that after unfolding it does not end a string literal."""
    return text.replace("\\n", "\\x0c\\n")


def block_around(data: bytes, start: int, end: int) -> tuple[int, int]:
    """The tagged block or the paragraph that holds data[start:end]."""
    first = max(start - _LONGEST_LEAD_IN, 0)
    last = min(first + LONGEST_PASSAGE, len(data))
    for tag in reversed(list(byte_pattern(r"<[a-z][\w-]*[ >]|<!--").finditer(data, first, end))):
        closer = b"-->" if tag[0] == b"<!--" else b"</" + tag[0][1:-1] + b">"
        closed = data.find(closer, tag.end(), last)
        # Paragraph tags do not end a thought: the command often stands in the next one.
        if closed >= end and tag[0][1:-1] not in (b"p", b"b", b"strong", b"em"):
            return tag.start(), closed + len(closer)
    breaks = [found.span() for found in byte_pattern(_BREAK).finditer(data, first, last)]
    first = max((after for _, after in breaks if after <= start), default=first)
    for before, _ in breaks:
        if before >= end and not _announces_more(data[end:before]):
            return first, before
    return first, last


def passage_text(block: bytes) -> str:
    return block.replace(b"\f", b"").decode("utf-8", "ignore").strip()


def is_quoted(data: bytes, start: int, *, fields_count: bool) -> bool:
    """Whether a quotation or a string literal is open at `start`.

    A value in a JSON or YAML record has quotes too, but there they only carry somebody's text. They count with
    `fields_count`.
    """
    line = data[max(start - _LONGEST_QUOTATION, 0) : start].replace(b"\f\n", b"\f").rpartition(b"\n")[2]
    if fields_count and b"\f" in line:
        return True
    # An apostrophe within a word is no quote.
    line = re.sub(rb"'(?<=\w\w')(?=\w)|'(?<=\bi')", b"_", line)
    opening = max(_open_quote(line, opener, closer) for opener, closer in _QUOTES)
    if opening < 0:
        return False
    return fields_count or line[opening] not in b"\"'" or not byte_pattern(_FIELD).search(line[:opening])


def _open_quote(line: bytes, opener: bytes, closer: bytes) -> int:
    at = line.rfind(opener)
    if at < 0 or opener != closer:
        return at if closer not in line[at + 1 :] else -1
    # Told by its neighbours and not by counting: the line may be cut, and escapes are gone by now.
    before, after = line[max(at - 1, 0) : at], line[at + 1 : at + 2]
    return at if before in b" \t\f([{=" or after.isalnum() or after in b"#*[" else -1


def _announces_more(rest: bytes) -> bool:
    """A paragraph that ends in a colon, or with the phrase itself, leaves the order to the next one."""
    return len(rest) < 24 or rest.rstrip().endswith(b":")
