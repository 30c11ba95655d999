"""The wording of injections, from phrases.toml and, for languages other than English, translations.toml."""

import base64
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cache
from heapq import merge
from pathlib import Path

import msgspec
import tomli

from guardhook.content.scanning import Span, occurs, spans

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
    rows = (row for row in phrases().phrase if row.triggers)
    return tuple((row.signal, any_trigger(row.triggers), _spelled(row.patterns)) for row in rows)


def any_trigger(triggers: Iterable[str]) -> str:
    return "|".join(triggers).replace(" ", _RAW_GAP)


def triggers_in(lowered: bytes) -> Iterator[Span]:
    """In order. These are the only patterns that ordinary text meets, and in most processes the only ones compiled."""
    plain = spans(_trigger_pattern(in_ascii=True), lowered)
    return plain if lowered.isascii() else merge(plain, spans(_trigger_pattern(in_ascii=False), lowered))


@cache
def _trigger_pattern(*, in_ascii: bool) -> str:
    """Two patterns take far less memory than one, in which each state has an exit for every byte of each script."""
    triggers = [trigger for row in phrases().phrase for trigger in row.triggers]
    triggers += [form for word in phrases().encoded_words for form in _base64_forms(word)]
    return any_trigger(trigger for trigger in triggers if trigger.isascii() is in_ascii)


def shows(signal: Signal, lowered: bytes) -> bool:
    return any(occurs(pattern, lowered) for pattern in patterns_of(signal))


@cache
def patterns_of(signal: Signal) -> tuple[str, ...]:
    return tuple(_spelled(row.patterns) for row in phrases().phrase if row.signal is signal)


def _spelled(patterns: Iterable[str]) -> str:
    pattern = "|".join(patterns)
    for name, words in phrases().words.items():
        pattern = pattern.replace(f"<{name}>", f"(?:{words})")
    return pattern.replace(" ?", f"(?:{_GAP})?").replace(" ", _GAP)


def _base64_forms(word: str) -> list[str]:
    """What the word becomes at each of the three alignments, less the characters that its neighbours share."""
    encoded = [(base64.b64encode(bytes(shift) + word.encode()).decode().lower(), shift) for shift in range(3)]
    return [form[(shift * 8 + 5) // 6 : (shift + len(word)) * 8 // 6] for form, shift in encoded]
