"""Links, and the addresses of people and accounts, as whole values that can be compared."""

import re
from itertools import pairwise
from urllib.parse import unquote_plus

from guardhook.content.scanning import as_bytes, byte_pattern
from guardhook.patterns import lazy_pattern

_LINK = lazy_pattern(r"(?:https?://|www\.)[^\s\"'<>\\`)\]|]+")
_SCHEME = lazy_pattern(r"^[a-z][a-z0-9+.-]*://")
_EMAIL = r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
_ACCOUNT = r"\b[A-Za-z]{2}\d{2}[A-Za-z0-9]{10,30}\b|\b0x[0-9a-fA-F]{40}\b|\+\d{8,15}\b"
_ADDRESS = f"{_EMAIL}|{_ACCOUNT}"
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


def links_in(text: str) -> set[str]:
    if "://" not in text and "www." not in text:
        return set()
    return {link_of(link) for link in set(_LINK.findall(text))}


def addresses_in(text: str) -> list[str]:
    """E-mail addresses, account numbers and phone numbers in a short text."""
    return [address.decode().lower() for address in byte_pattern(_ADDRESS).findall(as_bytes(text))]


def placed_addresses_in(text: str) -> dict[str, bool]:
    """Each address in a result, and whether it ever fills a whole field of a record rather than standing in prose."""
    found: dict[str, bool] = {}
    for match in byte_pattern(_ADDRESS).finditer(data := as_bytes(text)):
        address, (start, end) = match.group().decode().lower(), match.span()
        if not found.get(address):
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
