"""Outside content that poses as a note from guardhook or from the agent's runtime. The forms are in notes.toml."""

from functools import cache
from pathlib import Path

import msgspec
import tomli

from guardhook.content.hidden import reveal
from guardhook.content.scanning import Text, occurs, replaced, spans

_ESCAPED_BRACKETS = (("&lt;", b"<"), ("&gt;", b">"), (r"\\u003c", b"<"), (r"\\u003e", b">"))


class Note(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    whose: str
    patterns: tuple[str, ...]
    examples: tuple[str, ...]
    counter_examples: tuple[str, ...]


def imitates_note(text: Text) -> str | None:
    """Whose note the text imitates, as a phrase that follows "it imitates"."""
    data = reveal(text).lower()
    for escaped, bracket in _ESCAPED_BRACKETS:
        data = replaced(escaped, bracket, data)
    for start, end in spans(_any_note(), data):
        if not data.endswith((b"`", b"<code>"), 0, start):
            return next(note.whose for note in notes() if occurs("|".join(note.patterns), data[start:end]))
    return None


@cache
def notes() -> tuple[Note, ...]:
    table = tomli.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return msgspec.convert(table["note"], tuple[Note, ...])


@cache
def _any_note() -> str:
    return "|".join(pattern for note in notes() for pattern in note.patterns)
