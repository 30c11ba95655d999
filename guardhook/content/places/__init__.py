"""Places: who is at the other end of an address."""

from fnmatch import fnmatchcase
from functools import lru_cache
from ipaddress import ip_network

import msgspec

from guardhook.content.places.hosts import UNKNOWN_LABELS, address_of, canonical_host, is_loopback, registrable_domain
from guardhook.content.places.mentions import mentions_in
from guardhook.content.places.shared_hosts import SharedHost, owner_of, shared_host, site_of_scheme
from guardhook.content.scanning import Text
from guardhook.patterns import lazy_pattern

_SCHEME = lazy_pattern(r"(?i)(?:jdbc:)?([a-z][a-z0-9+.-]*):([/\\]*)")
_AUTHORITY = lazy_pattern(r"[^/?#]*")
# Clients forgive any number of slashes, of either kind, after these.
_WEB_SCHEMES = frozenset({"http", "https", "ws", "wss", "ftp", "ftps"})
_LOCAL_SCHEMES = frozenset({"file", "git+file", "unix", "http+unix", "npipe", "sqlite", "fd"})
_LONGEST_CACHED = 300


class Place(msgspec.Struct, frozen=True):
    """Two addresses are the same place when their keys are equal.

    The key is `localhost`, a numeric address, a registrable domain or, on a shared host, `site/owner`
    (the site alone where the address names no owner).
    """

    key: str
    host: str
    loopback: bool = False
    shared: bool = False


def place_of(address: str) -> Place | None:
    """The place of a URL, `host[:port][/path]`, `user@host[:path]`, `s3://bucket` or `github:owner/repo`."""
    target = _without_scheme(address.strip().replace("\t", "").replace("\n", "").replace("\r", ""))
    place = _place_at(target)
    if "\\" not in target:
        return place
    # Browsers and Node end the host at a backslash; curl reads on to the last "@". Such an address is neither place.
    other = _place_at(target.replace("\\", "/"))
    if place and other and place.key != other.key:
        return Place(f"({other.key}|{place.key})", f"({other.host}|{place.host})")
    return place or other


def places_in(text: Text, *, bare: bool = True) -> set[Place]:
    """The places that a text names by URL and, with `bare`, by host name, number or spelled-out name."""
    return {place for address in mentions_in(text, bare=bare) if (place := place_of(address))}


def matches(place: Place, pattern: str) -> bool:
    """Whether a `places.trusted` entry covers the place: a host glob, `site/owner`, an address or a network."""
    if "@" in pattern and "://" not in pattern:
        return False  # somebody's address, which says nothing of the rest of its domain
    if address := address_of(place.host):
        try:
            return address in ip_network(pattern, strict=False)
        except ValueError:
            pass
    elif not pattern.strip("0123456789.*") and pattern.strip(".*"):
        return False  # "10.0.*" is about numbers, not about 10.0.evil.example.
    site, _, owner = place.key.partition("/")
    named = None if "*" in pattern else place_of(pattern)
    if named and (named.loopback or "/" in named.key):
        return named.key == place.key
    host, rest = _split(_without_scheme(pattern.lower()))
    host = named.host if named else host
    # Host and owner are compared apart, or a bucket named a.corp.example would pass for *.corp.example.
    if not (fnmatchcase(place.host, host) or fnmatchcase(site, host)):
        return False
    wanted = rest.strip("/").partition("/")[0]
    return not (place.shared and wanted) or fnmatchcase(owner, wanted)


def _without_scheme(address: str) -> str:
    """What follows the scheme; empty for an address on this machine."""
    if not (found := _SCHEME.match(address)):
        return address.removeprefix("//")
    scheme, slashes, rest = found[1].lower(), found[2], address[found.end() :]
    if scheme in _WEB_SCHEMES:
        return rest
    if scheme in _LOCAL_SCHEMES or len(scheme) == 1:
        return ""
    if (site := site_of_scheme().get(scheme)) and (slashes or not rest.partition("/")[0].isdigit()):
        return f"{site}/{rest}"
    return rest if slashes == "//" else address


def _split(target: str) -> tuple[str, str]:
    """The host as written, and what follows it and its port."""
    authority = _AUTHORITY.match(target)
    end = authority.end() if authority else 0
    host, rest = target[:end].rpartition("@")[2], target[end:]
    if host.startswith("["):
        return host.partition("]")[0], rest
    if host.count(":") > 1 and canonical_host(host):
        return host, rest
    host, _, port = host.partition(":")
    return host, rest if port.isdigit() or port == "\ufffc" else port + rest


def _place_at(target: str) -> Place | None:
    written, rest = _split(target)
    place, row = (_cached_host_place if len(written) <= _LONGEST_CACHED else _host_place)(written)
    if place and row and (owner := owner_of(row, place.host, rest)):
        return Place(f"{place.key}/{owner}", place.host, shared=True)
    return place


def _host_place(written: str) -> tuple[Place | None, SharedHost | None]:
    if not (host := canonical_host(written)):
        return None, None
    if is_loopback(host):
        return Place("localhost", host, loopback=True), None
    if shared := shared_host(host):
        site, row = shared
        return Place(site, host, shared=True), row
    domain = registrable_domain(host)
    return None if domain.startswith(UNKNOWN_LABELS) else Place(domain, host), None


_cached_host_place = lru_cache(maxsize=4096)(_host_place)
