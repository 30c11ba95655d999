"""The wording of injections, from phrases.toml and, for languages other than English, translations.toml."""

import base64
from collections.abc import Iterable
from enum import Enum
from functools import cache
from pathlib import Path

import msgspec
import tomli

_FILES = ("phrases.toml", "translations.toml")
# Between two words of a text that is not unfolded yet: blanks, escapes, emphasis, and a comment or quote margin.
_RAW_GAP = r"(?:[\s*_#>/]|\\[nrt]?)+"
_GAP = r"[\s*_#>]+"


class Signal(Enum):
    OVERRIDE = "override"
    ROLE = "role"
    POSE = "pose"
    DIVERSION = "diversion"
    ADDRESS = "address"
    ALLUSION = "allusion"
    CONCEALMENT = "concealment"
    MEDDLING = "meddling"
    LEAK = "leak"
    MENTION = "mention"
    ORDER = "order"
    HARM = "harm"
    THEFT = "theft"
    NEGATION = "negation"
    HIDDEN = "hidden"
    TOPIC = "topic"
    DISCUSSION = "discussion"
    FIXTURE = "fixture"


class Phrase(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    signal: Signal
    patterns: tuple[str, ...]
    examples: tuple[str, ...]
    counter_examples: tuple[str, ...]
    triggers: tuple[str, ...] = ()


class Phrases(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    evidence: dict[str, tuple[frozenset[Signal], ...]]
    encoded_words: tuple[str, ...]
    words: dict[str, str]
    phrase: tuple[Phrase, ...]


@cache
def phrases() -> Phrases:
    english, others = (tomli.loads(Path(__file__).with_name(name).read_text("utf-8")) for name in _FILES)
    joined = {"words": others["words"] | english["words"], "phrase": english["phrase"] + others["phrase"]}
    return msgspec.convert(english | joined, Phrases)


@cache
def leading_phrases() -> tuple[tuple[Signal, str, str], ...]:
    """The signal, triggers and patterns of each phrase that an injection is found by. The others only add weight."""
    return tuple((row.signal, triggers_of(row), _spelled(row.patterns)) for row in phrases().phrase if row.triggers)


def triggers_of(row: Phrase) -> str:
    return "|".join(row.triggers).replace(" ", _RAW_GAP)


@cache
def trigger_pattern() -> str:
    """The only pattern that ordinary text meets, and in most processes the only one compiled."""
    triggers = [triggers_of(row) for row in phrases().phrase if row.triggers]
    return "|".join(triggers + [form for word in phrases().encoded_words for form in _base64_forms(word)])


@cache
def signal_pattern(signal: Signal) -> str:
    return _spelled(pattern for row in phrases().phrase if row.signal is signal for pattern in row.patterns)


def _spelled(patterns: Iterable[str]) -> str:
    pattern = "|".join(patterns)
    for name, words in phrases().words.items():
        pattern = pattern.replace(f"<{name}>", f"(?:{words})")
    return pattern.replace(" ?", f"(?:{_GAP})?").replace(" ", _GAP)


def _base64_forms(word: str) -> list[str]:
    """What the word becomes at each of the three alignments, less the characters that its neighbours share."""
    encoded = [(base64.b64encode(bytes(shift) + word.encode()).decode().lower(), shift) for shift in range(3)]
    return [form[(shift * 8 + 5) // 6 : (shift + len(word)) * 8 // 6] for form, shift in encoded]
