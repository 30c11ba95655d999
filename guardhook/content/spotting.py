"""Finds the few spots of a large text that are worth a closer look, at offsets that hold for the text itself."""

from collections.abc import Iterator

from guardhook.content.scanning import byte_pattern


def narrow(text: str) -> bytes:
    """One byte for each character, so that offsets carry over. Anything outside ASCII becomes "?"."""
    return text.encode("ascii", "replace")


def spans(pattern: str, data: bytes) -> Iterator[tuple[int, int]]:
    """Where `pattern` matches in narrowed text. It must not match the empty string."""
    search, position = byte_pattern(pattern).search, 0
    while match := search(data, position):
        start, position = match.span()
        yield start, position
