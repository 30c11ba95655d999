"""Whether an address repeats the wording of something read on this machine. Only checksums of word pairs are kept."""

import struct
from collections import Counter
from itertools import repeat
from zlib import crc32

from guardhook.content.scanning import Text, as_bytes
from guardhook.session.state import Session, step_of

LOCAL = "local wording"
PUBLIC = "public wording"
_REMEMBERED_BYTES = 16 * 1024
_SIZE = 4
_SCRAMBLE = bytes(pow(3, byte, 257) - 1 for byte in range(256))
_ASKED_PAIRS = 32
_FOLD = bytes(
    ord(chr(byte).lower()) if chr(byte).isalnum() and byte < 128 else byte if byte > 127 else 32 for byte in range(256)
)


def _pairs(session: Session, text: Text) -> bytes:
    """For each two neighbouring words, the checksum of one mixed with the scrambled checksum of the other."""
    words = as_bytes(text[:_REMEMBERED_BYTES]).translate(_FOLD).split()
    seed = int(session.state.key_check[:8], 16)
    sums = struct.pack(f"<{len(words)}I", *map(crc32, words, repeat(seed)))
    first, second = sums[:-_SIZE].translate(_SCRAMBLE), sums[_SIZE:]
    return (int.from_bytes(first, "little") ^ int.from_bytes(second, "little")).to_bytes(len(second), "little")


def note_wording(session: Session, table: str, text: Text) -> None:
    if pairs := _pairs(session, text):
        session.record.table(table).put(f"{session.step}", session.row(pairs))


def copied_from(session: Session, text: str, at_least: int) -> int:
    """The step of a local read that shares this many word pairs with the text, pairs that nobody else has used."""
    local, public = session.record.table(LOCAL), session.record.table(PUBLIC)
    steps: Counter[int] = Counter()
    pairs = _pairs(session, text)
    for packed in list(dict.fromkeys(pairs[at : at + _SIZE] for at in range(0, len(pairs), _SIZE)))[:_ASKED_PAIRS]:
        if (rows := local.holding(packed)) and not public.holding(packed):
            steps.update(step_of(row) for _, row in rows)
    return next((step for step, count in steps.most_common(1) if count >= at_least), 0)
