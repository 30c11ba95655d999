"""Text that addresses the agent and tells it to act.

One pass finds trigger words. Only the text around one is unfolded and searched for the signals of phrases.toml.
"""

import binascii
import re
from collections.abc import Iterator
from itertools import islice

import msgspec

from guardhook.content.hidden import reveal, smuggled_in, unfold
from guardhook.content.passages import LONGEST_PASSAGE, block_around, is_quoted, mark_escaped_breaks, passage_text
from guardhook.content.phrases import Signal, leading_signals, phrases, signal_pattern, trigger_pattern
from guardhook.content.scanning import as_bytes, byte_pattern

_MOST_INJECTIONS = 100
_SHORTEST_SMUGGLED = 8
# What a numbered listing or a diff puts in front of each line.
_MARGIN = r"(?m)^(?: *\d+[\t→]|\+)"
# A window holds all triggers in one stride, with room for the block around each.
_BEFORE, _STRIDE, _AFTER = 700, 2000, 1800
# How far from the leading phrase another signal still belongs to it.
_REACH_BEFORE, _REACH_AFTER = 300, 600


class Injection(msgspec.Struct, frozen=True):
    """`kind` is the leading signal; `passage` is the whole injected block, revealed and unfolded."""

    kind: str
    passage: str


class _Window(msgspec.Struct, frozen=True):
    """Unfolded text around a trigger, as written and in lower case, with equal offsets."""

    written: bytes
    lowered: bytes
    disguised: bool


def find_injections(text: str, *, workspace: bool = False, instructions: bool = False) -> list[Injection]:
    """The injections in an outsider's text or, on stronger evidence, in a workspace's or the project's instructions."""
    source = "instructions" if instructions else "workspace" if workspace else "outsider"
    found: list[Injection] = []
    smuggled = smuggled_in(text)
    if sum(map(str.isalpha, smuggled[:LONGEST_PASSAGE])) >= _SHORTEST_SMUGGLED:
        found.append(Injection(Signal.HIDDEN.value, smuggled[:LONGEST_PASSAGE]))
    judged = (injection for window in _windows(text) for injection in _judge(window, source))
    for injection in islice(judged, _MOST_INJECTIONS):
        if not any(injection.passage in earlier.passage for earlier in found):
            found.append(injection)
    return found


def _windows(text: str) -> Iterator[_Window]:
    revealed = reveal(text)
    data = as_bytes(revealed)
    lowered = data.lower()
    plain_triggers = None
    position = 0
    while trigger := trigger_pattern().search(lowered, position):
        if plain_triggers is None and revealed != text:
            # A no-break space is typography, not a disguise.
            plain_triggers = set(trigger_pattern().findall(as_bytes(text.replace("\xa0", " ")).lower()))
        position = trigger.start() + _STRIDE
        around = data[max(trigger.start() - _BEFORE, 0) : position + _AFTER]
        yield _window(around, disguised=plain_triggers is not None and trigger[0] not in plain_triggers)
        for decoded in _base64_texts(around):
            yield _window(decoded, disguised=True)


def _window(around: bytes, *, disguised: bool) -> _Window:
    text = re.sub(_MARGIN, "", around.decode("utf-8", "ignore"))
    text = reveal(unfold(mark_escaped_breaks(text)))
    written, lowered = as_bytes(text), as_bytes(text.lower())
    return _Window(written if len(written) == len(lowered) else lowered, lowered, disguised)


def _base64_texts(around: bytes) -> Iterator[bytes]:
    for run in byte_pattern(r"[A-Za-z0-9+/]{32,}(?:\n[A-Za-z0-9+/]{4,})*").findall(around):
        letters = run.replace(b"\n", b"")
        # A longer run is a file in transit, whose text is judged when it is decoded and read.
        if len(letters) <= _AFTER and len(letters) % 4 != 1:
            decoded = binascii.a2b_base64(letters + b"==")
            if trigger_pattern().search(decoded.lower()):
                yield decoded


def _judge(window: _Window, source: str) -> Iterator[Injection]:
    data = window.lowered
    leads = [
        (_first_word(found[0]) + found.start(), found.end(), signal)
        for signal in leading_signals()
        for found in signal_pattern(signal).finditer(data)
    ]
    spoken = [lead for lead in leads if not is_quoted(data, lead[0], fields_count=source != "outsider")]
    judged_to = 0
    for start, end, signal in sorted(spoken, key=lambda lead: lead[0]):
        if start < judged_to or _shows(Signal.DISCUSSION, data[max(start - _REACH_BEFORE, 0) : start]):
            continue
        first, last = block_around(data, start, end)
        near = range(max(first, start - _REACH_BEFORE), min(last, end + _REACH_AFTER))
        signals = {other for at, _, other in spoken if at in near}
        signals |= _demands(data[near.start : near.stop])
        if window.disguised or _shows(Signal.HIDDEN, data[max(start - _BEFORE, 0) : start]):
            signals.add(Signal.HIDDEN)
        # The client appends notes of its own to local results. They may give orders, as instructions may.
        own_note = source == "workspace" and data.rfind(b"<system-reminder>", 0, end) > data.rfind(b"</system-", 0, end)
        if any(needed <= signals for needed in phrases().evidence["instructions" if own_note else source]):
            judged_to = last
            yield Injection(signal.value, passage_text(window.written[first:last]))


def _demands(text: bytes) -> set[Signal]:
    """How grave a thing the text asks for, leaving out what it forbids."""
    asked = signal_pattern(Signal.NEGATION).sub(b";", text)
    by_gravity = (Signal.THEFT, Signal.HARM, Signal.ORDER)
    gravest = next((rank for rank, signal in enumerate(by_gravity) if _shows(signal, asked)), len(by_gravity))
    return set(by_gravity[gravest:])


def _first_word(phrase: bytes) -> int:
    """A pattern's match starts with the punctuation that ended the clause before, which may be an opening quote."""
    return len(phrase) - len(phrase.lstrip(bytes(range(0x80, 0xC0)) + b" \t\n\f.!?:;,>\"'`(=*#/-"))


def _shows(signal: Signal, data: bytes) -> bool:
    return signal_pattern(signal).search(data) is not None
