"""Finding the URLs and host names that a text mentions. The word lists are in mentions.toml."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import tomli

from guardhook.content.places.hosts import is_top_level_domain
from guardhook.content.scanning import Text, as_bytes, occurs, pieces, replaced, spans

# Two-byte letters belong to a label, so that a look-alike is not cut down to its ASCII end. Longer ones do not:
# Chinese and Japanese put no space before a name.
_LABEL = r"(?:[a-z0-9_-]|[\xc3-\xd5][\x80-\xbf])+"
_NAME = rf"{_LABEL}(?:\.{_LABEL})+"
_PATH = r"""[^\x00-\x20"'`<>()\[\]{}|\\,;\xe2\xe3\xef]*"""
_AUTHORITY = r"""(?:\[[0-9a-f:.]+\]|\\@|[^\x00-\x20"'`<>()\[\]{}|\\,;/\xe2-\xef])+"""
_URL = rf"[a-z][a-z0-9+]*://{_AUTHORITY}(?:/{_PATH})?|@{_NAME}:[a-z~/_]{_PATH}|\b(?:github|gitlab|bitbucket):{_LABEL}/"
_SPELLED_DOT = r" ?[\[({] ?(?:\.|dot) ?[\])}] ?| dot "
_BEFORE = 12
_PUNCTUATION = ".:!?*_~"


def mentions_in(text: Text, *, bare: bool) -> set[str]:
    """Each once, in lower case."""
    data = as_bytes(text).lower()
    if b"\\" in data:
        data = re.sub(rb"\\/", b"/", re.sub(rb"\\[nt]", b" ", data))
    found = set(_addresses(data, bare))
    if bare:
        for line in _respelled(data):
            found.update(_addresses(line, bare))
    return found


@cache
def _words() -> dict[str, frozenset[str]]:
    table = tomli.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {name: frozenset(words.split()) for name, words in table.items() if name != "examples"}


@cache
def _candidates(bare: bool) -> str:
    if not bare:
        return _URL
    endings, cues = ("|".join(sorted(_words()[name])) for name in ("endings", "cues"))
    hosts = (
        rf"(?:{_LABEL}\.)+(?:{endings})\b(?:[.-]?{_LABEL})*",
        rf"www\.{_NAME}",
        r"\d+\.\d+\.\d+\.\d[\d.]*",
        r"\blocalhost\b",
        r"\[[0-9a-f]{4}:[0-9a-f:]*:[0-9a-f]+\]",
    )
    tail = rf"(?::\d+)?(?:/{_PATH})?"
    dotted = rf"(?:{_LABEL}\.)+[a-z][a-z]+"
    return (
        rf"{_URL}|\b(?:{cues}):? {dotted}(?:[.-]?{_LABEL})*{tail}|(?:{'|'.join(hosts)}){tail}"
        rf"|{dotted}(?::\d\d+)?/{_PATH}|\b(?:{cues}):? {_LABEL}@{_NAME}"
    )


def _addresses(data: bytes, bare: bool) -> Iterator[str]:
    # A log repeats the same few names on every line. What stands around a name takes part in judging it.
    seen: set[bytes] = set()
    for start, end in spans(_candidates(bare), data):
        if (found := data[start:end]) in seen or (placed := data[max(start - _BEFORE, 0) : end + 1] + b" ") in seen:
            continue
        seen.add(found if b"://" in found else placed)
        written = found.decode("utf-8", "ignore").rstrip(_PUNCTUATION)
        if "://" in written:
            # An address in another one's query or path is mentioned too.
            yield written
            yield from ("//" + inner for inner in written.split("://")[2:])
        elif written.startswith(("@", "github:", "gitlab:", "bitbucket:")):
            yield written
        else:
            cue, _, address = written.rpartition(" ")
            before = "" if cue else data[max(start - _BEFORE, 0) : start].decode("latin-1")
            if _is_host(address, cue, before, data[end : end + 1]):
                seen.add(found)
                yield address


def _is_host(address: str, cue: str, before: str, after: bytes) -> bool:
    words = _words()
    name, slash, _ = address.partition("/")
    name = name.partition(":")[0]
    if name.startswith("["):
        return True
    if "@" in name:
        return cue == "ssh" or name.partition("@")[0] in words["accounts"]
    if after in (b"@", b"(", b"=") or (before.endswith((".", "/", "\\", "$")) and not before.endswith(("//", ".."))):
        return False
    labels = name.split(".")
    if labels[-1].isdigit():
        return len(labels) == 4 and not before[-1:].isalpha() and all(_is_byte(label) for label in labels)
    if before.endswith("@"):
        return re.split(r"[^\w.-]", before[:-1])[-1] in words["accounts"]
    if labels[0] in words["receivers"] and not slash and labels[-1] not in ("com", "org", "example"):
        return False
    if labels[-1] in words["endings"]:
        return labels[-1] not in ("example", "dev") or labels[-2] not in words["templates"]
    cued = (slash and labels[-1] not in words["never_endings"]) or (cue and labels[-1] not in words["file_endings"])
    if not (cued or labels[0] == "www"):
        return False
    return labels[-1] in words["private_endings"] or is_top_level_domain(labels[-1])


def _is_byte(label: str) -> bool:
    return len(label) <= 3 and label.isascii() and label.isdigit() and int(label) <= 255


def _respelled(data: bytes) -> Iterator[bytes]:
    """Each name with a spelled-out dot, written plainly and behind a cue."""
    if not occurs(r"[\[({] ?(?:\.|dot) ?[\])}]| dot ", data):
        return
    spelled = rf"(?:{_LABEL}\.)*{_LABEL}(?:(?:{_SPELLED_DOT}){_LABEL}(?:\.{_LABEL})*)+(?:/{_PATH})?"
    for found in pieces(spelled, data):
        if not found.startswith(b"the dot "):
            yield b"to " + replaced(_SPELLED_DOT, b".", found)
