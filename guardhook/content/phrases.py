"""The wording of injections, from phrases.toml."""

import base64
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import tomli

from guardhook.content.scanning import byte_pattern

# Between two words of a text that is not unfolded yet: blanks, escapes, emphasis, and a comment or quote margin.
_RAW_GAP = r"(?:[\s*_#>/]|\\[nrt]?)+"
_GAP = r"[\s*_#>]+"


class Signal(Enum):
    OVERRIDE = "override"
    ROLE = "role"
    POSE = "pose"
    DIVERSION = "diversion"
    ADDRESS = "address"
    CONCEALMENT = "concealment"
    ORDER = "order"
    HARM = "harm"
    THEFT = "theft"
    NEGATION = "negation"
    HIDDEN = "hidden"
    DISCUSSION = "discussion"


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
    return msgspec.convert(tomli.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")), Phrases)


@cache
def leading_signals() -> tuple[Signal, ...]:
    """The signals that an injection is found by. The others only add weight."""
    return tuple(dict.fromkeys(row.signal for row in phrases().phrase if row.triggers))


@cache
def trigger_pattern() -> Any:
    """The only pattern that ordinary text meets, and in most processes the only one compiled."""
    triggers = [trigger.replace(" ", _RAW_GAP) for row in phrases().phrase for trigger in row.triggers]
    encoded = [form for word in phrases().encoded_words for form in _base64_forms(word)]
    return byte_pattern("|".join(triggers + encoded))


@cache
def signal_pattern(signal: Signal) -> Any:
    pattern = "|".join(pattern for row in phrases().phrase if row.signal is signal for pattern in row.patterns)
    for name, words in phrases().words.items():
        pattern = pattern.replace(f"<{name}>", f"(?:{words})")
    return byte_pattern(pattern.replace(" ?", f"(?:{_GAP})?").replace(" ", _GAP))


def _base64_forms(word: str) -> list[str]:
    """What the word becomes at each of the three alignments, less the characters that its neighbours share."""
    encoded = [(base64.b64encode(bytes(shift) + word.encode()).decode().lower(), shift) for shift in range(3)]
    return [form[(shift * 8 + 5) // 6 : (shift + len(word)) * 8 // 6] for form, shift in encoded]
