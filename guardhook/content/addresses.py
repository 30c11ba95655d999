"""Links, and the addresses of people and accounts, as whole values that can be compared."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote_plus

from guardhook.content.scanning import Span, Text, as_bytes, pieces, spans
from guardhook.patterns import lazy_pattern

_LINK = r"(?:https?://|www\.)[^\s\x0b\"'<>\\`)\]|]+"
_SCHEME = lazy_pattern(r"^[a-z][a-z0-9+.-]*://")
_DOMAIN = r"@[\w-]+(?:\.[\w-]+)+"
_LOCAL_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-"
_LONGEST_LOCAL_PART = 254
_ACCOUNT = r"\b[A-Za-z]{2}\d{2}[A-Za-z0-9]{10,30}\b|\b0x[0-9a-fA-F]{40}\b|\+\d{8,15}\b"
_EDGES = "\"'`<>()[]{},;:.!?*"
# What stands before a value that fills a field: a JSON or Python string, a YAML or header line, a list item, a cell.
_FIELD_START = lazy_pattern(
    r"""(?:(?:[:\[,{]\s*|^\s*)["'](?:[\w .-]{1,40} <)?|^\s*(?:- )?(?:[\w -]{1,24}: +(?:[\w .-]{1,40} <)?)?|[|,\t] ?)$"""
)
_FIELD_END = lazy_pattern(r""">?(?:["']\s*(?:[:,\]}]|$)|\s*$|:(?: |$)| ?[|\t]|,\S)""")
_BLOB = lazy_pattern(r"[A-Za-z0-9+_=-]{20,}")


def link_of(address: str) -> str:
    """The same for every spelling of one page."""
    return _SCHEME.sub("", address.lower().partition("#")[0].rstrip(".,;:!?*")).removeprefix("www.").rstrip("/")


def links_in(text: Text) -> set[str]:
    # Blanks outside ASCII end a link too.
    return {link_of(link.decode("utf-8", "ignore").split()[0]) for link in set(pieces(_LINK, as_bytes(text)))}


def mailbox_spans(data: bytes) -> Iterator[Span]:
    """Whatever has the form of an e-mail address. A search for the "@" is far quicker than one for what precedes it."""
    done = 0
    for at, end in spans(_DOMAIN, data):
        before = data[max(done, at - _LONGEST_LOCAL_PART) : at]
        if length := len(before) - len(before.rstrip(_LOCAL_CHARACTERS)):
            yield at - length, end
            done = end


def _address_spans(data: bytes) -> Iterator[Span]:
    done = 0
    for start, end in sorted([*mailbox_spans(data), *spans(_ACCOUNT, data)], key=lambda span: (span[0], -span[1])):
        if start >= done:
            yield start, end
            done = end


def addresses_in(text: str) -> list[str]:
    """E-mail addresses, account numbers and phone numbers in a short text."""
    data = as_bytes(text)
    return [data[start:end].decode().lower() for start, end in _address_spans(data)]


def placed_addresses_in(text: Text, *, records: bool = True) -> dict[str, bool]:
    """Each address in a result and, in `records`, whether it ever fills a whole field rather than standing in prose."""
    found: dict[str, bool] = {}
    for start, end in _address_spans(data := as_bytes(text)):
        address = data[start:end].decode().lower()
        if not found.setdefault(address, False) and records:
            before = data[max(0, start - 80) : start].rpartition(b"\n")[2].decode("utf-8", "replace")
            after = data[end : end + 8].partition(b"\n")[0].decode("utf-8", "replace")
            found[address] = bool(_FIELD_END.match(after) and _FIELD_START.search(before))
    return found


def recipients_in(value: str) -> list[str]:
    """One at a time: "Asha <asha@a.example>, ops" is two."""
    parts = (part.strip() for part in re.split(r"[,;\n]", re.sub(r'"[^"@]*"', "", value)))
    return [recipient for part in parts if part for recipient in addresses_in(part) or [part.strip(_EDGES).lower()]]


def beyond_place(address: str, domain: str) -> str:
    """What a request for this address tells the host's owner: subdomains, path and query."""
    host, _, rest = _SCHEME.sub("", address.partition("#")[0]).replace("?", "/?", 1).partition("/")
    end = host.lower().rfind(domain.partition("/")[0])
    return f"{host[:end]} {unquote_plus(rest)}"


def holds_blob(text: str) -> bool:
    """A long run that reads as encoded data: its kind of character changes far more often than in words."""
    for run in _BLOB.findall(text):
        kinds = [0 if char.isdigit() else 1 if char.isupper() else 2 for char in run if char.isalnum()]
        changes = sum(a != b and (a, b) != (1, 2) for a, b in pairwise(kinds))
        if changes * 5 >= len(run) or not run.lower().strip("0123456789abcdef") or (len(run) >= 32 and run.isalnum()):
            return True
    return False
