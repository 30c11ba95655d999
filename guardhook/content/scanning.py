"""Linear-time patterns over the bytes of a text.

Patterns are RE2, matched byte by byte, which is the quickest way both to compile and to run them. A character outside
ASCII stands for its UTF-8 bytes, so it needs a group to be repeated and fits in no class. A pattern that starts with
a fixed character skips to it some twenty times faster than `in` or `replace` get through a text.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial

import re2

Span = tuple[int, int]
Text = str | bytes
"""Scanners that need no offsets also take a text as UTF-8, so that a large one is encoded once for all of them."""

# Used only as needed. With the default 8 MB, the largest patterns drop their states and rebuild them over and over.
_PATTERN_MEMORY = 16 << 20


def as_bytes(text: Text) -> bytes:
    """UTF-8, in which a lone surrogate becomes a question mark."""
    return text if isinstance(text, bytes) else text.encode("utf-8", "replace")


def narrow(text: str) -> bytes:
    """One byte for each character, so that offsets carry over. Anything outside ASCII becomes "?"."""
    return text.encode("ascii", "replace")


def occurs(pattern: str, data: bytes) -> bool:
    return _searcher(pattern)(data, 0, len(data))[0][0] >= 0


def first_span(pattern: str, data: bytes, start: int = 0) -> Span | None:
    span = _searcher(pattern)(data, min(start, len(data)), len(data))[0]
    return span if span[0] >= 0 else None


def spans(pattern: str, data: bytes, start: int = 0, end: int | None = None) -> Iterator[Span]:
    """Where `pattern` matches. It must not match the empty string."""
    search, end = _searcher(pattern), len(data) if end is None else end
    while (span := search(data, start, end)[0])[0] >= 0:
        yield span
        start = span[1]


def pieces(pattern: str, data: bytes) -> list[bytes]:
    return [data[start:end] for start, end in spans(pattern, data)]


def replaced(pattern: str, replacement: bytes, data: bytes) -> bytes:
    kept, done = [], 0
    for start, end in spans(pattern, data):
        kept.append(data[done:start])
        done = end
    return replacement.join([*kept, data[done:]])


@cache
def _searcher(pattern: str) -> Callable[[bytes, int, int], list[Span]]:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.log_errors = False
    options.max_mem = _PATTERN_MEMORY
    # The public methods build a generator and a match object, which takes longer than searching a command does.
    return partial(re2.compile(pattern.encode(), options)._regexp.Match, re2._Anchor.UNANCHORED)
