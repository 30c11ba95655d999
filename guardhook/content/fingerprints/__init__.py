"""Recognises copies of a session's secrets without keeping the secrets.

A secret is reduced to its letters and digits and cut into blocks that do not overlap, each with at least 64 bits of
entropy. One too short or too wordy for that is a single block. The table holds, for each block, its length and a keyed,
truncated SHA-256, filed under a 16-bit signature (see sieve.py). So a search costs the same with one secret or many.
"""

import hashlib
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import IntEnum
from functools import cache
from typing import Protocol

import msgspec

from guardhook.content.disguises import LETTERS_AND_DIGITS, Alphabet, Kept, Layer, layers_of
from guardhook.content.fingerprints.sieve import SIEVE_BYTES, admit, sift, signatures
from guardhook.content.randomness import looks_random
from guardhook.content.scanning import narrow
from guardhook.content.secrets import PERSONAL_TYPES, Secret

# Characters for 64 bits, after the 4.7 that go to making a block the same under every rotation of its letters.
_FOLDED_BLOCK, _CASED_BLOCK, _HEX_BLOCK, _DIGIT_BLOCK = 14, 12, 16, 20
_MOST_BLOCKS = 400
_LONGEST_BLOCK = 255
_SIEVES = "sieves"
_ENTRY = struct.Struct("<B?8sB8s")
"""A block's length, whether its case counts, its digest, a byte that tells it from its rotations, the secret's ref."""

_EVERY_BYTE = Alphabet(bytes(range(256)), bytes(97 + byte % 26 for byte in range(256)))
_TOKEN = r"^[A-Za-z0-9_+!#$%^*~\U000e0020-\U000e007e-]*"
_REACH = 200


class Table(Protocol):
    def get(self, key: str) -> bytes | None: ...
    def get_many(self, keys: Iterable[str]) -> dict[str, bytes]: ...
    def put(self, key: str, value: bytes) -> None: ...
    def put_many(self, items: dict[str, bytes]) -> None: ...


class Copy(msgspec.Struct, frozen=True):
    """A secret, or a part of one, in a text. `disguise` is "" for a plain copy, else such as "reversed, then hex"."""

    ref: str
    disguise: str
    start: int
    end: int


class _View(IntEnum):
    """How a text is read. Each has its own sieve, and is searched only once a secret needs it."""

    LONG = 0
    SHORT = 1
    LITERAL = 2
    """Every character counts: for a password that is mostly punctuation, or in another script."""

    @property
    def window(self) -> int:
        return _CASED_BLOCK if self is _View.LONG else 6

    def read(self, text: str, data: bytes) -> Kept:
        if self is _View.LITERAL:
            return Kept(text.encode("utf-32-le", "surrogatepass")[::4], _EVERY_BYTE)
        return Kept(data, LETTERS_AND_DIGITS)


_Bucket = dict[tuple[int, bool], dict[bytes, list[tuple[int, bytes]]]]
"""The entries under one signature: by length and case, then by digest."""


class Fingerprints:
    """The fingerprints in one table. Make one for each event: it keeps what it has read."""

    def __init__(self, key: bytes, table: Table) -> None:
        self._key, self._table = key, table
        self._sieves: dict[int, bytes] | None = None
        self._buckets: dict[str, _Bucket] = {}

    def ref(self, secret: Secret) -> str:
        """An id for the value that says nothing about it."""
        return self._digest(b"ref", secret.value.encode("utf-8", "surrogatepass")).hex()

    def add(self, secret: Secret) -> str:
        return self.add_many([secret])[0]

    def add_many(self, secrets: Iterable[Secret]) -> list[str]:
        """Remembers the secrets, with one read and one write of the table, and returns their refs."""
        refs: list[str] = []
        sieves = {view: bytearray(sieve) for view, sieve in self._read_sieves().items()}
        entries: dict[str, set[bytes]] = {}
        for secret in secrets:
            refs.append(self.ref(secret))
            for view, block, cased in _blocks(secret):
                signature = signatures(block[: view.window], view.window)[0]
                if view not in sieves:
                    sieves[view.value] = bytearray(SIEVE_BYTES)
                admit(sieves[view], signature)
                entry = _ENTRY.pack(
                    len(block), cased, self._block_digest(block), self._check(block), bytes.fromhex(refs[-1])
                )
                entries.setdefault(_bucket_key(view, signature), set()).add(entry)
        stored = self._table.get_many(list(entries))
        changes = {}
        for key, added in entries.items():
            old = stored.get(key, b"")
            if new := added.difference(old[at : at + _ENTRY.size] for at in range(0, len(old), _ENTRY.size)):
                changes[key] = old + b"".join(sorted(new))
        if changes:
            self._table.put_many({**changes, _SIEVES: msgspec.msgpack.encode(sieves)})
            self._sieves, self._buckets = None, {}
        return refs

    def find(self, text: str) -> list[Copy]:
        """Every copy of a remembered secret in `text`, in order of position."""
        sieves = self._read_sieves()
        if not sieves:
            return []
        views = [_View(view) for view in sieves]
        copies: list[Copy] = []
        for layer in layers_of(text, min(view.window for view in views)):
            for view in views:
                copies += self._copies(layer, view, sieves[view])
        return _widened(copies, text) if copies else []

    def _copies(self, layer: Layer, view: _View, sieve: bytes) -> Iterator[Copy]:
        kept = view.read(layer.text, layer.data)
        candidates = sift(kept.characters, view.window, sieve)
        if not candidates:
            return
        self._read_buckets({_bucket_key(view, signature) for _, signature in candidates})
        matches = self._matches(kept.characters, view, candidates)
        for ref, start, end, turns in _joined(matches, lambda at: layer.part_at(kept.source(at, at + 1)[0])):
            first, last = kept.source(start, end)
            if _could_be_chance(kept.characters[start:end]) and not _stands_alone(layer.text, first, last, turns):
                continue
            spread = ("spaced out",) if last - first > 1.4 * (end - start) else ()
            first, last, encodings = layer.origin(first, last)
            yield Copy(ref, ", then ".join((*turns, *spread, *encodings)), first, last)

    def _matches(self, characters: bytes, view: _View, candidates: list[tuple[int, int]]) -> Iterator["_Match"]:
        # Remembering digests keeps a text that repeats one candidate cheap.
        digest_of = cache(self._block_digest) if len(candidates) > 100 else self._block_digest
        for position, signature in candidates:
            for (length, cased), entries in self._buckets[_bucket_key(view, signature)].items():
                for start, step in ((position, 1), (position + view.window - length, -1)):
                    block = characters[max(0, start) : start + length][::step]
                    block = block if cased else block.lower()
                    for check, ref in entries.get(digest_of(block), ()) if len(block) == length else ():
                        turns = ("reversed",) * (step < 0) + ("rotated",) * (check != self._check(block))
                        yield ref.hex(), start, start + length, turns

    def _read_sieves(self) -> Mapping[int, bytes]:
        if self._sieves is None:
            stored = self._table.get(_SIEVES)
            self._sieves = msgspec.msgpack.decode(stored) if stored else {}
        return self._sieves

    def _read_buckets(self, keys: set[str]) -> None:
        missing = [key for key in keys if key not in self._buckets]
        stored = self._table.get_many(missing) if missing else {}
        for key in missing:
            bucket = self._buckets[key] = {}
            for length, cased, digest, check, ref in _ENTRY.iter_unpack(stored.get(key, b"")):
                bucket.setdefault((length, cased), {}).setdefault(digest, []).append((check, ref))

    def _block_digest(self, block: bytes) -> bytes:
        """The same for every rotation of the letters: the block is first turned until its first letter is "a"."""
        first = block.lstrip(b"0123456789")[:1].lower()
        return self._digest(b"block", block.translate(_rotation(first)))

    def _check(self, block: bytes) -> int:
        return self._digest(b"check", block)[0]

    def _digest(self, purpose: bytes, data: bytes) -> bytes:
        # Truncation rules out length extension, so a key in front is as good as HMAC, at a third of the cost.
        return hashlib.sha256(self._key + purpose + data).digest()[:8]


_Match = tuple[str, int, int, tuple[str, ...]]
"""A ref, a span of the kept characters, and how they were turned."""


def _bucket_key(view: int, signature: int) -> str:
    return str(view << 16 | signature)


@cache
def _rotation(first: bytes) -> bytes:
    letters = bytes(range(97, 123))
    shift = letters.find(first)
    turned = letters[shift:] + letters[:shift]
    return bytes.maketrans(turned + turned.upper(), letters + letters.upper())


def _blocks(secret: Secret) -> Iterator[tuple[_View, bytes, bool]]:
    """What to fingerprint: the view that will find it, its characters, and whether their case counts."""
    body = secret.value[secret.prefix :]
    characters = LETTERS_AND_DIGITS.keep(narrow(body))
    if len(characters) < _View.SHORT.window:
        if len(body) >= _View.LITERAL.window:
            yield _View.LITERAL, _View.LITERAL.read(body, b"").characters[:_LONGEST_BLOCK], False
        return
    generated = secret.kind not in PERSONAL_TYPES and looks_random(body)
    blocks = [] if secret.kind in PERSONAL_TYPES else _random_blocks(characters, generated)
    for block in blocks or [characters[:_LONGEST_BLOCK]]:
        yield _View.LONG if len(block) >= _View.LONG.window else _View.SHORT, block.lower(), False
    # Where case adds entropy, the outer ends of the outer blocks are enough. They catch the halves of a short token.
    if generated and len(characters) >= 2 * _CASED_BLOCK:
        for end in (characters[:_CASED_BLOCK], characters[-_CASED_BLOCK:]):
            if end not in (end.lower(), end.upper()) and looks_random(end.decode(), expected=True):
                yield _View.LONG, end, True


def _random_blocks(characters: bytes, generated: bool) -> list[bytes]:
    """Blocks laid from both ends, so that each half has one. Blocks of words are too common to count."""
    is_hex = not characters.lower().strip(b"0123456789abcdef")
    size = _DIGIT_BLOCK if characters.isdigit() else _HEX_BLOCK if is_hex else _FOLDED_BLOCK
    number = min(len(characters) // size, _MOST_BLOCKS)
    if number < 2:
        return []
    stride = size if number < _MOST_BLOCKS else len(characters) // number
    starts = [index * stride for index in range((number + 1) // 2)]
    starts += [len(characters) - size - index * stride for index in reversed(range(number // 2))]
    blocks = [characters[start : start + size] for start in starts]
    return [block for block in blocks if looks_random(block.decode(), expected=generated)]


def _joined(matches: Iterable[_Match], part_at: Callable[[int], int]) -> list[_Match]:
    """Neighbouring blocks of one secret as one match, with the characters between them that no block covers."""
    joined: list[_Match] = []
    for ref, start, end, turns in sorted(matches):
        if joined and joined[-1][0] == ref and _CASED_BLOCK <= end - start <= _DIGIT_BLOCK:
            _, first, last, earlier = joined[-1]
            if start - last < 2 * _DIGIT_BLOCK and part_at(first) == part_at(start):
                joined[-1] = ref, first, max(last, end), min(earlier, turns, key=len)
                continue
        joined.append((ref, start, end, turns))
    return joined


def _could_be_chance(characters: bytes) -> bool:
    return len(characters) < (14 if characters.isdigit() or characters.isalpha() else 9)


def _stands_alone(text: str, start: int, end: int, turns: tuple[str, ...]) -> bool:
    """A short value counts only as a word of its own, and a short number or word only as it was written."""
    found = text[start:end]
    glued = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
    return not glued and not (turns and (found.isalpha() or not re.search("[A-Za-z]", found) or " " in found))


def _widened(copies: list[Copy], text: str) -> list[Copy]:
    """Each copy once, under its simplest disguise, and grown to the token around it.

    That takes in a provider's prefix, padding and the rest of a block that was cut.
    """
    merged: list[Copy] = []
    for copy in sorted(copies, key=lambda each: (each.ref, each.start)):
        if merged and merged[-1].ref == copy.ref and copy.start <= merged[-1].end:
            last = merged.pop()
            copy = Copy(copy.ref, min(last.disguise, copy.disguise, key=len), last.start, max(last.end, copy.end))
        merged.append(copy)
    for index, copy in enumerate(merged):
        before = re.findall(_TOKEN, text[max(0, copy.start - _REACH) : copy.start][::-1])[0]
        after = re.findall(_TOKEN + "(?:==?(?![^\\s\"'&]))?", text[copy.end : copy.end + _REACH])[0]
        merged[index] = Copy(copy.ref, copy.disguise, copy.start - len(before), copy.end + len(after))
    return sorted(merged, key=lambda each: each.start)
