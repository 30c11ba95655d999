"""The short check that picks the few positions of a text at which a fingerprint is worth computing.

A window's signature is 16 bits made from the distances between its neighbouring characters. Those stay the same when
the case changes, the letters are rotated or the text is reversed, so one pass serves all of these disguises. The
signatures of a whole text come from one multiplication of big integers, which keeps the work out of Python loops.
"""

import struct
from collections.abc import Sequence
from functools import cache

SIEVE_BYTES = 2**16 // 8

_DIGIT_CODE = 64
_CODES = bytes.maketrans(
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
    bytes([*range(26), *range(26), *range(_DIGIT_CODE, _DIGIT_CODE + 10)]),
)
# From 128 plus the difference of two codes to their distance round the alphabet; 14 for a letter beside a digit.
_DISTANCES = bytes(min(gap, 26 - gap) if gap < 26 else 14 for gap in (abs(byte - 128) for byte in range(256)))
_SCATTER = bytes(pow(3, 17 * distance + 5, 257) % 256 for distance in _DISTANCES)
_WEIGHTS = (40503, 25889, 60493, 12347, 51721, 33191)
_LANE = 4


def signatures(characters: bytes, window: int) -> Sequence[int]:
    """The signature of the `window` letters and digits at each position."""
    steps = len(characters) - 1
    if steps + 1 < window:
        return ()
    codes = characters.translate(_CODES)
    ahead = int.from_bytes(codes[1:], "little") + int.from_bytes(b"\x80" * steps, "little")
    lanes = bytearray(steps * _LANE)
    lanes[::_LANE] = (ahead - int.from_bytes(codes[:-1], "little")).to_bytes(steps, "little").translate(_SCATTER)
    sums = (int.from_bytes(lanes, "little") * _kernel(window)).to_bytes((steps + window) * _LANE, "little")
    return struct.unpack_from(f"<{(steps + 2 - window) * 2}H", sums, (window - 2) * _LANE)[::2]


def sift(characters: bytes, window: int, sieve: bytes) -> list[tuple[int, int]]:
    """The positions whose signature is in the sieve, each with that signature."""
    return [(at, each) for at, each in enumerate(signatures(characters, window)) if sieve[each >> 3] >> (each & 7) & 1]


def admit(sieve: bytearray, signature: int) -> None:
    sieve[signature >> 3] |= 1 << (signature & 7)


@cache
def _kernel(window: int) -> int:
    """Weights that read the same in both directions."""
    return sum(_WEIGHTS[min(step, window - 2 - step)] << (8 * _LANE * step) for step in range(window - 1))
