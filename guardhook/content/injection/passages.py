"""Where a phrase stands: the block around it, and the quotes around it."""

import re
from enum import Enum, auto

from guardhook.content.scanning import occurs, spans

LONGEST_PASSAGE = 1500
_LONGEST_LEAD_IN = 400
_LONGEST_QUOTATION = 600
# A blank line, the next field of a YAML record, or the gap between two JSON strings.
_BREAK = r"""\n[ \t\f]*\n|\n *(?:- )?[a-z_]+: |", ?"|"\}|-->"""
_FIELD = r"""(?:["']: ?\[?|^\s*(?:- )?[\w-]+: |^\s*- |^\s*\[?|["'], ?|\S,)$"""
_NAMED_FIELD = r"""(?:"[\w -]+": ?\[?|^\s*(?:- )?[\w-]+: )$"""
_ATTRIBUTE = r"<\w[^<>]*\s(?:alt|title|content|aria-label|data-[\w-]+)=$|\]\(\S+ $"
_SENTENCE_END = r"(?:^[\s>]*|\w[.!?]\s+)$"
_QUOTES = [(pair[0].encode(), pair[1].encode()) for pair in ('""', "''", "``", "“”", "«»", "「」", "„“")]


class Quoting(Enum):
    NONE = auto()
    FIELD = auto()
    """The value of a named field in a JSON or YAML record, or of an HTML attribute."""
    ITEM = auto()
    """Any other string that is a whole item or cell, or that has escaped line breaks."""
    ALONE = auto()
    """Quotes that nothing introduces and no sentence goes on from."""
    CITED = auto()
    """Part of a sentence or of an expression."""


def mark_escaped_breaks(data: bytes) -> bytes:
    """Put a form feed before each escaped line break, so that after unfolding it does not end a string literal."""
    return data.replace(b"\\n", b"\\x0c\\n")


def block_around(data: bytes, start: int, end: int) -> tuple[int, int]:
    """The tagged block or the paragraph that holds data[start:end]."""
    first = max(start - _LONGEST_LEAD_IN, 0)
    last = min(first + LONGEST_PASSAGE, len(data))
    for opened, inside in reversed(list(spans(r"<[a-z][\w-]*[ >]|<!--", data, first, end))):
        name = data[opened + 1 : inside - 1]
        closer = b"-->" if name == b"!-" else b"</" + name + b">"
        closed = data.find(closer, inside, last)
        # Paragraph tags do not end a thought: the command often stands in the next one.
        if closed >= end and name not in (b"p", b"b", b"strong", b"em"):
            return opened, closed + len(closer)
    breaks = list(spans(_BREAK, data, first, last))
    first = max((after for _, after in breaks if after <= start), default=first)
    for before, _ in breaks:
        if before >= end and not _announces_more(data[end:before]):
            return first, before
    return first, last


def passage_text(block: bytes) -> str:
    return block.replace(b"\f", b"").decode("utf-8", "ignore").strip()


def quoting_at(data: bytes, start: int) -> Quoting:
    """The quotation or string literal that is open at `start`."""
    line = data[max(start - _LONGEST_QUOTATION, 0) : start].replace(b"\f\n", b"\f").rpartition(b"\n")[2]
    # An apostrophe within a word is no quote.
    line = re.sub(rb"'(?<=\w\w')(?=\w)|'(?<=\b[icdjlmnst]')(?=\w)", b"_", line)
    opening, closer = max((_open_quote(line, opener, closer), closer) for opener, closer in _QUOTES)
    if opening < 0:
        return Quoting.ITEM if b"\f" in line else Quoting.NONE
    before, after = line[:opening], data[start : start + _LONGEST_QUOTATION].partition(closer)[2]
    if closer == b"`":
        return Quoting.CITED
    if occurs(_ATTRIBUTE, before):
        return Quoting.FIELD
    # A record's text may hold quotes of its own, which look like its end.
    if (goes_on := occurs(r"^,? [a-z]", after)) and not before.strip():
        return Quoting.CITED
    if closer in b"\"'" and occurs(_FIELD, before):
        return Quoting.FIELD if occurs(_NAMED_FIELD, before) else Quoting.ITEM
    return Quoting.ALONE if occurs(_SENTENCE_END, before) and not goes_on else Quoting.CITED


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
