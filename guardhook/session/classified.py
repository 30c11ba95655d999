"""Recognising what came from a source that the config declares private or restricted."""

import re
from itertools import pairwise

from guardhook.patterns import lazy_pattern
from guardhook.session.state import Session

TABLE = "classified"
LEVELS = ("public", "private", "restricted")

_IDENTIFIER = lazy_pattern(r"[\w.+-]{1,64}@[\w.-]+\w|\b(?=[\w-]{0,64}\d)\w[\w-]{3,63}\b")
_NAME = lazy_pattern(r"\b(?=([^\W\d_a-z][^\W\d_]+ [^\W\d_a-z][^\W\d_]+))")
_YEAR = lazy_pattern(r"(?:19|20)\d\d")
_RUN = 5


def _traces(text: str) -> set[str]:
    """Identifiers, names and runs of words."""
    words = re.findall(r"\w+", text.lower())
    traces = {" ".join(words[start : start + _RUN]) for start in range(len(words) - _RUN + 1)}
    traces.update(found.lower() for found in _IDENTIFIER.findall(text) if not _YEAR.fullmatch(found))
    return traces | {name.lower() for name in _NAME.findall(text)}


def note_classified(session: Session, text: str, level: str) -> None:
    session.note(TABLE, (f"{level} {trace}" for trace in _traces(text)))


def highest_source(session: Session, text: str) -> tuple[str, int] | None:
    """The level and step of the most confidential source that the text draws on."""
    words = re.findall(r"\w+", text.lower())
    traces = _traces(text) | {" ".join(pair) for pair in pairwise(words)}
    for level in reversed(LEVELS[1:]):
        if steps := session.noted(TABLE, (f"{level} {trace}" for trace in traces)):
            return level, min(steps.values())
    return None
