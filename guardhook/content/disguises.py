"""Undoes the encodings that a secret may travel in, and remembers where each decoded part came from.

Base64, base32 and hex are not looked for. The whole text is decoded as each of them, at every alignment and with all
other characters dropped, and whatever comes out readable is kept. So wrapping, gluing and splitting change nothing.
"""

import binascii
import re
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import accumulate, compress, count

from guardhook.content.scanning import Span, narrow, occurs, spans

Part = tuple[str, str, Callable[[int, int], Span]]
"""Decoded text, the name of its disguise, and a function from a span of it to the span that it was decoded from."""

DEPTH = 3
_DIGITS, _LOWER, _UPPER = b"0123456789", bytes(range(97, 123)), bytes(range(65, 91))
_PRINTABLE = bytes(range(33, 127))
_INFLATED_BYTES = 1024 * 1024


class Alphabet:
    """A set of characters to keep when all others are dropped."""

    def __init__(self, members: bytes, spelled: bytes | None = None) -> None:
        self._table = bytes.maketrans(members, spelled or members)
        self._others = bytes(range(256)).translate(None, members)
        self._flags = bytes.maketrans(members + self._others, b"\1" * len(members) + b"\0" * len(self._others))

    def keep(self, data: bytes) -> bytes:
        return data.translate(self._table, self._others)

    def flags(self, data: bytes) -> bytes:
        return data.translate(self._flags)


class Kept:
    """The characters of some data that are in an alphabet."""

    def __init__(self, data: bytes, alphabet: Alphabet) -> None:
        self._data, self._alphabet = data, alphabet
        self.characters = alphabet.keep(data)

    def source(self, start: int, end: int) -> Span:
        last = len(self._positions) - 1
        return self._positions[min(start, last)], self._positions[min(end - 1, last)] + 1

    @cached_property
    def _positions(self) -> list[int]:
        return list(compress(count(), self._alphabet.flags(self._data)))


LETTERS_AND_DIGITS = Alphabet(_DIGITS + _LOWER + _UPPER)
_BASE64 = Alphabet(_DIGITS + _LOWER + _UPPER + b"+/-_", _DIGITS + _LOWER + _UPPER + b"+/+/")
_BASE32 = Alphabet(_LOWER + b"234567" + _UPPER, _DIGITS + _LOWER[:22] + _DIGITS + _LOWER[:16])
_HEX = Alphabet(_DIGITS + b"abcdefABCDEF")
# NUL counts as readable for the sake of UTF-16, which PowerShell encodes.
_READABLE = Alphabet(_PRINTABLE + b" \t\r\n\0")

_ROT13 = bytes.maketrans(_LOWER + _UPPER, _LOWER[13:] + _LOWER[:13] + _UPPER[13:] + _UPPER[:13])
_ROT5 = bytes.maketrans(_DIGITS, _DIGITS[5:] + _DIGITS[:5])
_ROT47 = bytes.maketrans(_PRINTABLE, _PRINTABLE[47:] + _PRINTABLE[:47])
_BLOB = r"[A-Za-z0-9]{16}[\w+/=.\n-]*"
_ROT47_BLOB = r"[!-+02-K\\_-hp-~]{16,}"
_ESCAPE = (
    r"(?:%|\\x)(?P<byte>[0-9a-fA-F]{2})|(?:\\u\{?|%u|\\U0000|&#[xX])(?P<hex>[0-9a-fA-F]{2,4})[;}]?"
    r"|&#(?P<decimal>\d{2,5});?|\\(?P<octal>[01]?[0-7]{2})|\\[nrt]|&(?:amp|lt|gt|quot|apos);"
    r"|(?P<wide>[\uff01-\uff5e])|(?P<tag>[\U000e0020-\U000e007e])"
)
_ANY_ESCAPE = r"%[0-9a-fA-Fu]{2}|\\[xuUnrt0-7]|&[#a-z]\w+;"
_CODE_POINTS = r"(?:\b(?:1[0-2]\d|[3-9]\d)\b[ ,;]{0,2}){8,}"
_TURNABLE = f"{_BLOB}|{_CODE_POINTS}|{_ROT47_BLOB}"
_NAMED = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}


class Layer:
    """A text, or everything that one more round of decoding makes of the layer above it."""

    def __init__(self, parts: list[Part], above: "Layer | None" = None) -> None:
        self.text = "\n".join([part[0] for part in parts])
        self.data = narrow(self.text)
        self._parts, self._above = parts, above

    def origin(self, start: int, end: int) -> tuple[int, int, tuple[str, ...]]:
        """The span of the first text that this span was decoded from, and the disguises, innermost first."""
        if self._above is None:
            return start, end, ()
        index = self.part_at(start)
        text, disguise, source = self._parts[index]
        offset = self._starts[index]
        start, end, outer = self._above.origin(
            *source(min(start - offset, len(text) - 1), min(end - offset, len(text)))
        )
        return start, end, (disguise, *outer)

    def part_at(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(part[0]) + 1 for part in self._parts), initial=0))


def layers_of(text: str, shortest: int) -> Iterator[Layer]:
    """The text itself, then its decodings. Readable stretches under `shortest` characters are taken for chance."""
    layer = Layer([(text, "", partial(_shifted, 0))])
    yield layer
    for depth in range(DEPTH):
        parts = [*_unescaped(layer), *_decoded(layer.data, shortest), *(() if depth else _turned(layer.data))]
        if not parts:
            return
        layer = Layer(parts, layer)
        yield layer


def _shifted(offset: int, start: int, end: int) -> Span:
    return offset + start, offset + end


def _mirrored(edge: int, start: int, end: int) -> Span:
    return edge - end, edge - start


def _whole(span: Span, start: int, end: int) -> Span:
    return span


def _decoded(data: bytes, shortest: int) -> Iterator[Part]:
    plain, signed = Kept(data, LETTERS_AND_DIGITS), Kept(data, _BASE64)
    # The four signs of base64 are also the commonest separators, so it is read both with and without them.
    for kept in (plain, signed) if len(signed.characters) > len(plain.characters) else (plain,):
        yield from _readable(kept, "base64", 6, shortest)
    yield from _readable(Kept(data, _BASE32), "base32", 5, shortest)
    yield from _readable(Kept(data.replace(b"0x", b"  "), _HEX), "hex", 4, shortest)


def _readable(kept: Kept, disguise: str, bits: int, shortest: int) -> Iterator[Part]:
    """The readable stretches of the characters' bits, cut into bytes at each offset where a character can start."""
    characters = kept.characters
    if len(characters) * bits < shortest * 8:
        return
    padding = -len(characters) % 8
    size = (len(characters) + padding) * bits // 8 + 1
    if bits == 6:
        number = int.from_bytes(binascii.a2b_base64(characters + b"/" * padding), "big")
    else:
        number = int(characters + (b"v" if bits == 5 else b"f") * padding, 1 << bits)
    shifts = range(0, 8, bits & -bits)
    decoded = b"\xff".join([(number << shift).to_bytes(size, "big") for shift in shifts])

    def source(offset: int, start: int, end: int) -> Span:
        alignment, byte = divmod(offset, size + 1)
        bit = (byte - 1) * 8 + shifts[alignment]
        return kept.source(max(0, (bit + start * 8) // bits), max(1, -(-(bit + end * 8) // bits)))

    flags, wanted, end = _READABLE.flags(decoded) + b"\0", b"\1" * shortest, 0
    while (start := flags.find(wanted, end)) >= 0:
        end = flags.find(b"\0", start)
        if len(set(decoded[start:end])) > 3:
            yield decoded[start:end].decode("ascii"), disguise, partial(source, start)
    if (start := decoded.find(b"\x1f\x8b\x08")) >= 0:
        yield from _inflated(decoded[start:], disguise, partial(source, start))


def _inflated(data: bytes, disguise: str, source: Callable[[int, int], Span]) -> Iterator[Part]:
    inflater = zlib.decompressobj(wbits=31)
    try:
        text = inflater.decompress(data, min(_INFLATED_BYTES, 20 * len(data))).decode("latin-1")
    except zlib.error:
        return
    if text:
        yield text, f"gzip, then {disguise}", partial(_whole, source(0, len(data) - len(inflater.unused_data)))


def _turned(data: bytes) -> Iterator[Part]:
    """Blobs that may have been reversed or rotated after they were encoded, and lists of character codes."""
    for start, end in spans(_TURNABLE, data):
        blob, in_place = data[start:end], partial(_shifted, start)
        if blob[:16].isalnum():
            if not blob[:16].isalpha() or sum(map(_UPPER.__contains__, blob[:16])) > 3:
                yield blob[::-1].decode(), "reversed", partial(_mirrored, end)
                yield blob.translate(_ROT13).decode(), "rotated", in_place
                yield blob.translate(_ROT5).decode(), "rotated", in_place
        elif blob.strip(_DIGITS + b" ,;"):
            yield blob.translate(_ROT47).decode(), "rotated", in_place
        else:
            codes = re.findall(rb"\d{2,3}", blob)
            yield "".join(chr(int(code)) for code in codes), "character codes", partial(_whole, (start, end))


def _unescaped(layer: Layer) -> Iterator[Part]:
    """The text with its percent, backslash and HTML escapes and its stand-ins for ASCII undone."""
    if layer.text.isascii() and not occurs(_ANY_ESCAPE, layer.data):
        return
    positions: list[int] = []
    dropped = [0]

    def unescape(match: re.Match[str]) -> str:
        positions.append(match.start() - dropped[-1])
        dropped.append(dropped[-1] + len(match[0]) - 1)
        return _character(match)

    def source(start: int, end: int) -> Span:
        return start + dropped[bisect_right(positions, start - 1)], end + dropped[bisect_right(positions, end - 1)]

    text = re.sub(_ESCAPE, unescape, layer.text)
    if positions:
        yield text, "escaped", source


def _character(escape: re.Match[str]) -> str:
    form = escape.lastgroup
    if form is None:
        return _NAMED.get(escape[0], "\n")
    if form in ("wide", "tag"):
        return chr(ord(escape[0]) - (0xFEE0 if form == "wide" else 0xE0000))
    return chr(int(escape[form], {"decimal": 10, "octal": 8}.get(form, 16)))
