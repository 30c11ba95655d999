"""Tells the addresses among a program's arguments from paths and names."""

import re

from guardhook.effects.model import UNKNOWN
from guardhook.patterns import lazy_pattern

_HOST_AND_PATH = lazy_pattern(r"(?:[^/:@\s]+@)?(?:\[[0-9a-fA-F:]+\]|[^/:\s]{2,}|\ufffc|(?=:\w)):")
_BUCKET = lazy_pattern(r"(?:s3a?|gs|az|azure|r2|b2|oss|cos|ss|abfss?|wasbs?)://")
_PACKAGE_FILES = (
    "/",
    ".whl",
    ".tgz",
    ".gz",
    ".zst",
    ".zip",
    ".gem",
    ".deb",
    ".rpm",
    ".apk",
    ".snap",
    ".flatpak",
    ".rb",
)
_FORGES = {"github": "github.com", "gh": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}


def is_address(text: str) -> bool:
    """For an argument that may as well be a plain name, such as a database's."""
    return ("://" in text and not text.startswith(("file:", "sqlite"))) or "host=" in text or text[:1] == UNKNOWN


def is_remote_path(text: str) -> bool:
    """Whether one end of a copy is a URL or `host:path`."""
    return ":" in text and not text.startswith("file:") and bool(_HOST_AND_PATH.match(text))


def is_bucket(text: str) -> bool:
    return bool(_BUCKET.match(text))


def is_loopback(text: str) -> bool:
    from guardhook.content.places import place_of

    if text.startswith(("/", "unix:")):  # a socket file
        return True
    place = place_of(text)
    return place is not None and place.loopback


def package_address(text: str) -> str | None:
    """Where a package comes from, if not from the index: `git+https://...`, `name @ URL`, `github:owner/name`."""
    if "://" in text:
        scheme, _, rest = text.partition("://")
        scheme = re.split(r"[@+\s=]", scheme)[-1]
        return None if scheme == "file" else f"{scheme}://{rest}"
    prefix, colon, rest = text.partition(":")
    if colon and (forge := _FORGES.get(prefix.rpartition("@")[2])):
        return f"https://{forge}/{rest.partition('#')[0]}"
    return text if colon and prefix.startswith("git@") else None


def local_package(text: str) -> str:
    """The path, if a package is given as a file or a folder."""
    path = text.removeprefix("file://").removeprefix("file:").partition("[")[0]
    return path if "://" not in path and (path.startswith((".", "/")) or path.endswith(_PACKAGE_FILES)) else ""
