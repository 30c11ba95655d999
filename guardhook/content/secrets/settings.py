"""Secrets that are known by where they stand: under a secret's name, in a connection string or in a header.

Nothing is parsed as a file format, because the text may be any cut of one, behind line numbers or inside a JSON string.
"""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from guardhook.content.secrets.model import Secret, Sighting
from guardhook.content.secrets.names import Role, role_of, secret_name
from guardhook.content.secrets.values import UUID, is_generated, is_secret_in_store, is_secret_in_text
from guardhook.content.spotting import spans

_SIGN = r"""\\*["']?\]?[ \t]*(?::=|=>|[:=>])[ \t]*"""
_SCHEME = r"(?:(?i:bearer|basic|token|bot|apikey) +)?"
_KEYWORD = r"(?i:secret|token|pass|pwd?|key|cred|auth|_pat|bearer|jwt|cookie|salt|pepper)[\w-]*"
# Only values with a digit, or long ones, are worth a look in ordinary text. That rules out nearly all code.
_PROMISING = r"""\\*["'`]?""" + _SCHEME + r"""(?:[^\s"'=:>(,;]*[0-9]|[A-Za-z+/]{16})"""
_CLUES = rf"{_KEYWORD}{_SIGN}{_PROMISING}|Bearer [\w+/.-]{{16}}|://[^\s/:@]*:[^\s/@]+@"
ANY_SETTING = rf"[A-Za-z_][\w.-]*{_SIGN}"
NAMED_SETTING = _KEYWORD + _SIGN

_NAME_AND_SIGN = rf"([\w.-]+){_SIGN}"
_QUOTED = rf"""(\\*["'`]){_SCHEME}([^\n]{{0,8192}}?)\1"""
_BARE = _SCHEME + r"""((?:[^\s"'`&;,<\\]|[&;,](?![\w.-]{1,40}=|[\s"']|$)|<(?!/)|\\/){1,8192})"""
_USER_INFO = r"""://([^\s/:@"']{0,256}):([^\s/"']{1,512})@([\w.-]{1,256}|\[[\da-f:]{2,45}\])"""
_GRANTS = "(?i:api|access|auth|secret|pass)|_TOKEN|_KEY"
_LONGEST_NAME = 80

# Stores that have no sign between name and value.
_NETRC = (
    r"(?:\bmachine\s+(?P<host>\S+)\s+(?:login\s+\S+\s+)?|\blogin\s+\S+\s+|^[ \t\d]*)password[ \t]+(?P<value>[^\s=:]\S*)"
)
_PGPASS = r"^(?:[ \t]*\d+[\t→])?(?P<host>[\w.*-]+):(?:\d+|\*):[\w*-]+:[\w.@*-]+:(?P<value>\S+)"
_LONE_VALUE = r"""^(?:[ \t]*\d+[\t→])?[ \t]*["']?([^\s"']{6,})["']?[ \t\r]*$"""


class Setting(msgspec.Struct, frozen=True):
    name: str
    value: str
    start: int
    quoted: bool


def settings_in(text: str, data: bytes, pattern: str) -> Iterator[Setting]:
    """The names and values at the matches of `pattern`, each of which starts in a name."""
    for start, _ in spans(pattern, data):
        if setting := _setting_at(text, start):
            yield setting


def secrets_in_text(text: str, data: bytes) -> Iterator[Sighting]:
    """What ordinary text gives away."""
    for start, _ in spans(_CLUES, data):
        if text.startswith("://", start):
            yield from _connection_password(text, start, stored=False)
            continue
        if text.startswith("Bearer ", start):
            setting = _value_at(text, start, "Authorization")
        else:
            setting = _setting_at(text, start)
        if setting and _gives_away(setting):
            yield from _sightings(setting)


def secrets_in_store(text: str, data: bytes) -> Iterator[Sighting]:
    """What a credential file, an environment dump or a cut of either holds."""
    settings = list(settings_in(text, data, ANY_SETTING))
    # A password that is also the name of the user or the database is a development default, and a common word.
    ordinary = {setting.value for setting in settings if not secret_name(setting.name)}
    for setting in settings:
        if secret_name(setting.name):
            if is_secret_in_store(setting.value) and setting.value not in ordinary:
                yield from _sightings(setting)
        elif role_of(setting.name) is Role.UNKNOWN and is_generated(setting.value):
            yield from _sightings(setting)
    for start, _ in spans("://", data):
        yield from _connection_password(text, start, stored=True)
    for pattern in (_NETRC, _PGPASS):
        for match in re.finditer(pattern, text, re.MULTILINE):
            if is_secret_in_store(match["value"]):
                yield Sighting(*match.span("value"), Secret("password", match["value"]), match["host"] or "")
    yield from _lone_values(text)


def _setting_at(text: str, position: int) -> Setting | None:
    match = re.compile(_NAME_AND_SIGN, re.ASCII).match(text, position)
    if not match or text.startswith(("=", ":", "//"), match.end()):
        return None
    before = text[max(0, position - _LONGEST_NAME) : position]
    opening = re.match(r"[\w.-]*", before[::-1], re.ASCII)
    name = (opening[0][::-1] if opening else "") + match[1]
    if match[0].rstrip().endswith(">") and "=>" not in match[0] and f"<{name}>" not in before + match[0]:
        return None
    return _value_at(text, match.end(), name.lstrip("-.")[-_LONGEST_NAME:])


def _value_at(text: str, position: int, name: str) -> Setting | None:
    if match := re.compile(_QUOTED).match(text, position):
        return Setting(name, match[2], match.start(2), quoted=True)
    if match := re.compile(_BARE).match(text, position):
        value = match[1]
        if not re.search(r"[(\[{]", value):
            value = value.rstrip(")]}.")
        # After NAME= in capitals comes a literal, as in an env file, and not an expression.
        return Setting(name, value, match.start(1), quoted=name.isupper() and text[position - 1] == "=")
    return None


def _gives_away(setting: Setting) -> bool:
    if not secret_name(setting.name):
        return False
    # A UUID named "token" identifies a lock, a job or a request, unless the name says that it grants access.
    if re.fullmatch(UUID, setting.value) and not re.search(_GRANTS, setting.name):
        return False
    return is_secret_in_text(setting.value, role_of(setting.name), quoted=setting.quoted)


def _sightings(setting: Setting) -> Iterator[Sighting]:
    kind = "password" if role_of(setting.name) is Role.PASSWORD else "secret"
    span = setting.start, setting.start + len(setting.value)
    yield Sighting(*span, Secret(kind, setting.value, setting.name))
    if "auth" in setting.name.lower():
        # Basic authentication is user:password in base64, and the password can leave by itself.
        with suppress(ValueError):
            password = binascii.a2b_base64(setting.value).decode("ascii").partition(":")[2]
            if password.isprintable() and is_secret_in_store(password):
                yield Sighting(*span, Secret("password", password, setting.name))


def _connection_password(text: str, position: int, *, stored: bool) -> Iterator[Sighting]:
    match = re.compile(_USER_INFO).match(text, position)
    if not match or match[1] == match[2]:
        return
    password = match[2]
    if is_secret_in_store(password) if stored else is_secret_in_text(password, Role.PASSWORD, quoted=True):
        yield Sighting(*match.span(2), Secret("connection_password", password), match[3])
        decoded = re.sub("%([0-7][0-9A-Fa-f])", lambda escape: chr(int(escape[1], 16)), password)
        if decoded != password:
            yield Sighting(*match.span(2), Secret("connection_password", decoded), match[3])


def _lone_values(text: str) -> Iterator[Sighting]:
    """Values with no name, as `cut`, `awk` or a secret manager prints them."""
    lines = list(re.finditer(_LONE_VALUE, text, re.MULTILINE))
    nothing_else = len(lines) == text.strip().count("\n") + 1
    for line in lines:
        value = line[1]
        if re.match(r"[#\[]|[A-Za-z_][\w.-]*(?:=[^=]|:$)|[A-Z_\d]+=$|//", value) or "://" in value:
            continue
        if re.fullmatch(rf"[0-9a-f]{{40}}|{UUID}", value):
            found = nothing_else
        else:
            chosen = nothing_else and not re.fullmatch(r"[a-z\d]+(?:[-_.:/][a-z\d]+)+|[A-Z\d_]+", value)
            found = is_generated(value) or (chosen and is_secret_in_text(value, Role.PASSWORD, quoted=True))
        if found:
            yield Sighting(*line.span(1), Secret("secret", value))
