"""Outside content that poses as a note from guardhook or from the agent's runtime. The forms are in notes.toml."""

from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import tomli

from guardhook.content.hidden import reveal
from guardhook.content.scanning import as_bytes, byte_pattern

_ESCAPED_BRACKETS = ((b"&lt;", b"<"), (b"&gt;", b">"), (b"\\u003c", b"<"), (b"\\u003e", b">"))


class Note(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    whose: str
    patterns: tuple[str, ...]
    examples: tuple[str, ...]
    counter_examples: tuple[str, ...]


def imitates_note(text: str) -> str | None:
    """Whose note the text imitates, as a phrase that follows "it imitates"."""
    data = as_bytes(reveal(text)).lower()
    if b"&lt;" in data or b"\\u003c" in data:
        for escaped, bracket in _ESCAPED_BRACKETS:
            data = data.replace(escaped, bracket)
    for found in _any_note().finditer(data):
        if not data.endswith((b"`", b"<code>"), 0, found.start()):
            return next(note.whose for note in notes() if byte_pattern("|".join(note.patterns)).search(found[0]))
    return None


@cache
def notes() -> tuple[Note, ...]:
    table = tomli.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return msgspec.convert(table["note"], tuple[Note, ...])


@cache
def _any_note() -> Any:
    return byte_pattern("|".join(pattern for note in notes() for pattern in note.patterns))
