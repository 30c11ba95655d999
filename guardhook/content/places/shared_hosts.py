"""Hosts on which anyone can have a corner, and whose corner an address is in. The rows are in shared_hosts.toml."""

import posixpath
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import msgspec
import tomli

from guardhook.content.places.hosts import UNKNOWN_LABELS, UNRESOLVED

_LONGEST_PATH = 2048
_LONGEST_OWNER = 100


class SharedHost(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    domains: tuple[str, ...]
    examples: dict[str, str]
    site: str = ""
    only: str = ""
    owner: tuple[str, ...] = (r"[^/]+/([^/?]+)",)
    secret: bool = False
    schemes: tuple[str, ...] = ()


@cache
def shared_hosts() -> tuple[SharedHost, ...]:
    table = tomli.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return msgspec.convert(table["host"], tuple[SharedHost, ...])


@cache
def _by_domain() -> dict[str, SharedHost]:
    return {domain: row for row in shared_hosts() for domain in row.domains}


@cache
def site_of_scheme() -> dict[str, str]:
    """The schemes that stand for a site, as in `s3://bucket` and `github:owner/repo`."""
    return {scheme: row.site for row in shared_hosts() for scheme in row.schemes}


def shared_host(host: str) -> tuple[str, SharedHost] | None:
    """The site that this host belongs to, with its row."""
    domain = host
    while domain:
        if (row := _by_domain().get(domain)) and (not row.only or re.fullmatch(row.only, host)):
            return row.site or domain, row
        domain = domain.partition(".")[2]
    return None


def owner_of(row: SharedHost, host: str, rest: str) -> str:
    """Whose corner the path and query in `rest` lead to; empty if they do not say."""
    path, mark, query = rest.partition("#")[0].replace("\\", "/").partition("?")
    path = "/" + unquote(path).lower().lstrip("/")
    query = mark + query.lower()
    owner = _first_owner(row, host + path + query)
    if "/." in path:
        # Some clients and servers resolve dot segments and some do not. Where it matters, neither owner is it.
        resolved = _first_owner(row, host + posixpath.normpath(path) + query)
        if resolved != owner:
            return f"({owner}|{resolved})"
    return owner


def _first_owner(row: SharedHost, address: str) -> str:
    for pattern in row.owner:
        if found := re.match(pattern, address[:_LONGEST_PATH]):
            owner = "/".join(part for part in found.groups() if part)
            if not owner or UNRESOLVED in owner or UNKNOWN_LABELS in owner:
                return ""
            return _digest(owner) if row.secret or len(owner) > _LONGEST_OWNER or not owner.isprintable() else owner
    return ""


def _digest(owner: str) -> str:
    import hashlib  # Loading OpenSSL takes milliseconds, and few addresses need it.

    return "#" + hashlib.sha256(owner.encode("utf-8", "replace")).hexdigest()[:16]
