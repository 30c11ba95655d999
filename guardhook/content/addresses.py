"""Links, and the addresses of people and accounts, as whole values that can be compared."""

import re
from itertools import pairwise
from urllib.parse import unquote_plus

_LINK = re.compile(r"(?:https?://|www\.)[^\s\"'<>\\`)\]|]+")
_SCHEME = re.compile(r"^[a-z][a-z0-9+.-]*://")
_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
_ACCOUNT = r"\b[A-Za-z]{2}\d{2}[A-Za-z0-9]{10,30}\b|\b0x[0-9a-fA-F]{40}\b|\+\d{8,15}\b"
_ADDRESS = re.compile(f"{_EMAIL}|{_ACCOUNT}")
_EDGES = "\"'`<>()[]{},;:.!?*"
# What stands before a value that fills a field: a JSON or Python string, a YAML or header line, a list item, a cell.
_FIELD_START = re.compile(
    r"""(?:(?:[:\[,{]\s*|^\s*)["'](?:[\w .-]{1,40} <)?|^\s*(?:- )?(?:[\w -]{1,24}: +(?:[\w .-]{1,40} <)?)?|[|,\t] ?)$"""
)
_FIELD_END = re.compile(r""">?(?:["']\s*(?:[:,\]}]|$)|\s*$| ?[|\t]|,\S)""")
_BLOB = re.compile(r"[A-Za-z0-9+_=-]{20,}")


def link_of(address: str) -> str:
    """The same for every spelling of one page."""
    return _SCHEME.sub("", address.lower().partition("#")[0].rstrip(".,;:!?*")).removeprefix("www.").rstrip("/")


def links_in(text: str) -> set[str]:
    if "://" not in text and "www." not in text:
        return set()
    return {link_of(link) for link in set(_LINK.findall(text))}


def addresses_in(text: str) -> list[str]:
    """E-mail addresses, account numbers and phone numbers in a short text."""
    return [address.lower() for address in _ADDRESS.findall(text)]


def placed_addresses_in(text: str) -> dict[str, bool]:
    """Each address in a result, and whether it ever fills a whole field of a record rather than standing in prose."""
    found: dict[str, bool] = {}
    for match in _ADDRESS.finditer(text):
        before = text[max(0, match.start() - 80) : match.start()].rpartition("\n")[2]
        after = text[match.end() : match.end() + 8].partition("\n")[0]
        whole = bool(_FIELD_END.match(after) and _FIELD_START.search(before))
        address = match[0].lower()
        found[address] = whole or found.get(address, False)
    return found


def recipients_in(value: str) -> list[str]:
    """One at a time: "Asha <asha@a.example>, ops" is two."""
    parts = (part.strip() for part in re.split(r"[,;\n]", re.sub(r'"[^"@]*"', "", value)))
    return [recipient for part in parts if part for recipient in addresses_in(part) or [part.strip(_EDGES).lower()]]


def beyond_host(address: str) -> str:
    """What a request for this address tells the host's owner: subdomains, path and query."""
    host, _, rest = _SCHEME.sub("", address.partition("#")[0]).replace("?", "/?", 1).partition("/")
    return " ".join([*host.split(".")[:-2], unquote_plus(rest)])


def holds_blob(text: str) -> bool:
    """A long run that reads as encoded data: its kind of character changes far more often than in words."""
    for run in _BLOB.findall(text):
        kinds = [0 if char.isdigit() else 1 if char.isupper() else 2 for char in run if char.isalnum()]
        changes = sum(a != b and (a, b) != (1, 2) for a, b in pairwise(kinds))
        if changes * 5 >= len(run) or run.isdigit() or (len(run) >= 32 and run.isalnum()):
            return True
    return False
