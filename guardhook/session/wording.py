"""Whether an address repeats the wording of something read on this machine. Only checksums of word pairs are kept."""

from array import array
from collections import Counter
from itertools import repeat
from zlib import crc32

from guardhook.content.scanning import as_bytes
from guardhook.session.state import Session, step_of

LOCAL = "local wording"
PUBLIC = "public wording"
_REMEMBERED_CHARACTERS = 16 * 1024
_ASKED_PAIRS = 32
_FOLD = bytes(
    ord(chr(byte).lower()) if chr(byte).isalnum() and byte < 128 else byte if byte > 127 else 32 for byte in range(256)
)


def _pairs(session: Session, text: str) -> "array[int]":
    words = as_bytes(text[:_REMEMBERED_CHARACTERS]).translate(_FOLD).split()
    seed = int(session.state.key_check[:8], 16)
    return array("I", map(crc32, words[1:], map(crc32, words, repeat(seed))))


def note_wording(session: Session, table: str, text: str) -> None:
    if pairs := _pairs(session, text):
        session.record.table(table).put(f"{session.step}", session.row(pairs.tobytes()))


def copied_from(session: Session, text: str, at_least: int) -> int:
    """The step of a local read that shares this many word pairs with the text, pairs that nobody else has used."""
    local, public = session.record.table(LOCAL), session.record.table(PUBLIC)
    steps: Counter[int] = Counter()
    for pair in list(dict.fromkeys(_pairs(session, text)))[:_ASKED_PAIRS]:
        packed = array("I", [pair]).tobytes()
        if (rows := local.holding(packed)) and not public.holding(packed):
            steps.update(step_of(row) for _, row in rows)
    return next((step for step, count in steps.most_common(1) if count >= at_least), 0)
