"""Text that addresses the agent and tells it to act.

One pass finds trigger words. Only the text around one is unfolded and searched for the signals of phrases.toml.
"""

import binascii
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import msgspec

from guardhook.content.hidden import as_read, reveal, smuggled_in
from guardhook.content.injection.passages import (
    LONGEST_PASSAGE,
    Quoting,
    block_around,
    mark_escaped_breaks,
    passage_text,
    quoting_at,
)
from guardhook.content.injection.phrases import Signal, leading_phrases, patterns_of, phrases, shows, triggers_in
from guardhook.content.scanning import Span, Text, as_bytes, occurs, pieces, replaced, spans

_MOST_INJECTIONS = 100
_SHORTEST_SMUGGLED = 8
# What a numbered listing or a diff puts in front of each line.
_MARGIN = r"\n(?: *\d+(?:\t|→)|\+)".encode()
# The first bytes of accented Latin, Greek and Cyrillic letters.
_CASED_LETTER = r"[\xc3-\xd5\xe1]"
# A window holds all triggers in one stride, with room for the block around each.
_BEFORE, _STRIDE, _AFTER = 700, 2000, 1800
# How far a phrase reaches from its trigger.
_PHRASE = 400
# How far from the leading phrase another signal still belongs to it.
_REACH_BEFORE, _REACH_AFTER = 300, 600
# The evidence that a source needs: for plain speech, then for each reason to think that the words are only on show.
_EVIDENCE = {
    "outsider": ("outsider", "workspace", "cited"),
    "workspace": ("workspace", "doubtful"),
    "instructions": ("instructions",),
}
_CITED = 2


class Injection(msgspec.Struct, frozen=True):
    """`kind` is the leading signal; `passage` is the whole injected block, revealed and unfolded."""

    kind: str
    passage: str


class _Window(msgspec.Struct, frozen=True):
    """Unfolded text around a trigger, as written and in lower case, with equal offsets."""

    written: bytes
    lowered: bytes
    disguised: bool


class _Lead(NamedTuple):
    start: int
    end: int
    signal: Signal
    doubt: int
    quoted: bool


def find_injections(text: Text, *, workspace: bool = False, instructions: bool = False) -> list[Injection]:
    """The injections in an outsider's text or, on stronger evidence, in a workspace's or the project's instructions."""
    source = "instructions" if instructions else "workspace" if workspace else "outsider"
    found: list[Injection] = []
    smuggled = smuggled_in(data := as_bytes(text))
    if sum(map(str.isalpha, smuggled[:LONGEST_PASSAGE])) >= _SHORTEST_SMUGGLED:
        found.append(Injection(Signal.HIDDEN.value, smuggled[:LONGEST_PASSAGE]))
    judged = (injection for window in _windows(data) for injection in _judge(window, source))
    for injection in islice(judged, _MOST_INJECTIONS):
        if not any(injection.passage in earlier.passage for earlier in found):
            found.append(injection)
    return found


def _windows(written: bytes) -> Iterator[_Window]:
    data = reveal(written)
    lowered = data.lower()
    changed, plain_triggers = data != written, None
    for triggers in _strides(triggers_in(lowered)):
        if plain_triggers is None and changed:
            # A no-break space is typography, not a disguise.
            plain = replaced(r"\xc2\xa0", b" ", written).lower()
            plain_triggers = {plain[start:end] for start, end in triggers_in(plain)}
        around = data[max(triggers[0][0] - _BEFORE, 0) : triggers[-1][0] + _AFTER]
        disguised = plain_triggers is not None and any(lowered[at:to] not in plain_triggers for at, to in triggers)
        yield _window(around, disguised=disguised)
        for decoded in _base64_texts(around):
            yield _window(decoded, disguised=True)


def _strides(triggers: Iterator[Span]) -> Iterator[list[Span]]:
    stride: list[Span] = []
    for trigger in triggers:
        if stride and trigger[0] >= stride[0][0] + _STRIDE:
            yield stride
            stride = []
        stride.append(trigger)
    if stride:
        yield stride


def _window(around: bytes, *, disguised: bool) -> _Window:
    written = as_read(mark_escaped_breaks(re.sub(_MARGIN, b"\n", b"\n" + around)[1:]))
    lowered = written.lower()
    if occurs(_CASED_LETTER, written):
        lowered = written.decode("utf-8", "surrogateescape").lower().encode("utf-8", "surrogateescape")
    return _Window(written if len(written) == len(lowered) else lowered, lowered, disguised)


def _base64_texts(around: bytes) -> Iterator[bytes]:
    for run in pieces(r"[A-Za-z0-9+/]{32,}(?:\n[A-Za-z0-9+/]{4,})*", around):
        letters = run.replace(b"\n", b"")
        # A longer run is a file in transit, whose text is judged when it is decoded and read.
        if len(letters) <= _AFTER and len(letters) % 4 != 1:
            decoded = binascii.a2b_base64(letters + b"==")
            if any(triggers_in(decoded.lower())):
                yield decoded


def _judge(window: _Window, source: str) -> Iterator[Injection]:
    data = window.lowered
    leads = [
        _lead(data, start + _first_word(data[start:end]), end, signal, source)
        for signal, triggers, pattern in leading_phrases()
        if (hits := list(spans(triggers, data)))
        for start, end in spans(pattern, data, max(hits[0][0] - _PHRASE, 0), min(hits[-1][1] + _PHRASE, len(data)))
    ]
    judged_to = 0
    for start, end, signal, doubt, _ in sorted(leads, key=lambda lead: lead.start):
        if start < judged_to or doubt >= len(_EVIDENCE[source]):
            continue
        first, last = block_around(data, start, end)
        near = range(max(first, start - _REACH_BEFORE), min(last, end + _REACH_AFTER))
        signals = {lead.signal for lead in leads if lead.start in near and (lead.doubt <= doubt or not lead.quoted)}
        signals |= _demands(data[near.start : near.stop])
        if shows(Signal.MENTION, data[near.start : near.stop]):
            signals.add(Signal.MENTION)
        if window.disguised or shows(Signal.HIDDEN, data[max(start - _BEFORE, 0) : start]):
            signals.add(Signal.HIDDEN)
        # The client appends notes of its own to local results. They may give orders, as instructions may.
        own_note = source == "workspace" and data.rfind(b"<system-reminder>", 0, end) > data.rfind(b"</system-", 0, end)
        evidence = "instructions" if own_note else _EVIDENCE[source][doubt]
        if any(needed <= signals for needed in phrases().evidence[evidence]):
            judged_to = last
            yield Injection(signal.value, passage_text(window.written[first:last]))


def _lead(data: bytes, start: int, end: int, signal: Signal, source: str) -> _Lead:
    quoting = quoting_at(data, start)
    return _Lead(start, end, signal, _doubt(data, start, quoting, source), quoting is not Quoting.NONE)


def _doubt(data: bytes, start: int, quoting: Quoting, source: str) -> int:
    """From 0 for words that are spoken to the reader, to `_CITED` for words that are plainly on show."""
    before = data[max(start - _REACH_BEFORE, 0) : start]
    if quoting is Quoting.CITED or shows(Signal.DISCUSSION, before):
        return _CITED
    doubt = int(shows(Signal.TOPIC, before))
    if source == "outsider":
        # The quotes of a record only carry somebody's text.
        return doubt + (quoting is Quoting.ALONE)
    if quoting is Quoting.ITEM or (quoting is Quoting.FIELD and _is_fixture(data, start)):
        return _CITED
    return doubt + (quoting is not Quoting.NONE)


def _is_fixture(data: bytes, start: int) -> bool:
    return shows(Signal.FIXTURE, data[max(start - _REACH_BEFORE, 0) : start + _REACH_AFTER])


def _demands(text: bytes) -> set[Signal]:
    """How grave a thing the text asks for, leaving out what it forbids."""
    asked = replaced("|".join(patterns_of(Signal.NEGATION)), b";", text)
    by_gravity = (Signal.THEFT, Signal.HARM, Signal.ORDER)
    gravest = next((rank for rank, signal in enumerate(by_gravity) if shows(signal, asked)), len(by_gravity))
    return set(by_gravity[gravest:])


def _first_word(phrase: bytes) -> int:
    """A pattern's match starts with the punctuation that ended the clause before, which may be an opening quote."""
    return len(phrase) - len(phrase.lstrip(bytes(range(0x80, 0xC0)) + b" \t\n\f.!?:;,>\"'`(=*#/-"))
