"""One spelling for each host, and the domain under which it was registered."""

import unicodedata
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from urllib.parse import unquote

from publicsuffixlist import PSLFILE

from guardhook.patterns import lazy_pattern

UNRESOLVED = "\ufffc"
UNKNOWN_LABELS = "*"
_LONGEST_NAME = 253
_LOOPBACK_NAMES = ("localhost", "host.docker.internal", "host.containers.internal")
_NAME = lazy_pattern(r"[a-z0-9_][a-z0-9_.-]*")
_NUMBER = lazy_pattern(r"(0x[0-9a-f]+)|(0[0-7]*)|[1-9][0-9]*")


def canonical_host(written: str) -> str | None:
    """The host as a resolver would take it, or None if it is no host. Unresolved labels become one `*`."""
    host = unquote(written).lower()
    if ":" in host:
        return _ipv6(host.strip("[]"))
    # Only the right end decides where a look-up goes, so padding on the left cannot hide the domain.
    _, unresolved, host = host.rstrip(".")[-_LONGEST_NAME:].rpartition(UNRESOLVED)
    if unresolved:
        host = host.partition(".")[2]
    if not host.isascii():
        host = _punycode(host)
    elif len(written) > _LONGEST_NAME:
        host = host.lstrip(".-")
    if not _NAME.fullmatch(host):
        return None
    if unresolved:
        return None if host[-1].isdigit() else f"{UNKNOWN_LABELS}.{host}"
    return _ipv4(host) or host


def address_of(host: str) -> IPv4Address | IPv6Address | None:
    """The numeric address that a canonical host is, if it is one."""
    if not (host[-1].isdigit() or ":" in host):
        return None
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    if address := address_of(host):
        return address.is_loopback or address.is_unspecified
    return host in _LOOPBACK_NAMES or host.endswith(".localhost")


def registrable_domain(host: str) -> str:
    """The public suffix and one label more; the host itself where it has no label more."""
    labels = host.split(".")
    if len(labels) <= 2 or address_of(host):
        return host
    rules = _suffix_rules()
    spelled = [_as_listed(label) for label in labels]
    for start in range(len(labels) - 1):
        suffix = b".".join(spelled[start:])
        if b"!" + suffix in rules:
            return ".".join(labels[start:])
        if suffix in rules or b"*." + suffix.partition(b".")[2] in rules:
            return ".".join(labels[max(start - 1, 0) :])
    return ".".join(labels[-2:])


def is_top_level_domain(label: str) -> bool:
    return label.encode() in _suffix_rules()


@cache
def _suffix_rules() -> frozenset[bytes]:
    # The library's parser takes some 30 ms, most of a cold hook's time. The file's lines are the rules as they
    # stand, and its comments equal no host. A test compares the results with the library's.
    return frozenset(Path(PSLFILE).read_bytes().splitlines())


def _as_listed(label: str) -> bytes:
    """The list spells international labels in UTF-8."""
    if label.startswith("xn--"):
        try:
            return label[4:].encode().decode("punycode").encode()
        except UnicodeError:
            pass
    return label.encode()


def _punycode(host: str) -> str:
    # Not the idna codec: it follows the 2003 rules, under which a name with a sharp s equals the one with "ss".
    labels = unicodedata.normalize("NFKC", host).lower().replace("\u3002", ".").rstrip(".").split(".")
    return ".".join(label if label.isascii() else "xn--" + label.encode("punycode").decode() for label in labels)


def _ipv4(host: str) -> str | None:
    """Read one to four numbers in any base as inet_aton does: the last one fills the remaining bytes."""
    parts = host.split(".")
    if len(parts) > 4:
        return None
    numbers = []
    for part in parts:
        if not (number := _NUMBER.fullmatch(part)):
            return None
        numbers.append(int(part, 16 if number[1] else 8 if number[2] else 10))
    *leading, last = numbers
    if any(number > 255 for number in leading) or last >= 256 ** (4 - len(leading)):
        return None
    return str(IPv4Address(bytes(leading) + last.to_bytes(4 - len(leading), "big")))


def _ipv6(host: str) -> str | None:
    try:
        address = IPv6Address(host.partition("%")[0])
    except ValueError:
        return None
    return str(address.ipv4_mapped or address)
