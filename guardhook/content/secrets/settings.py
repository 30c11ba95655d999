"""Secrets that are known by where they stand: under a secret's name, in a connection string or in a header.

Nothing is parsed as a file format, because the text may be any cut of one, behind line numbers or inside a JSON string.
"""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from guardhook.content.scanning import spans
from guardhook.content.secrets.model import Secret, Sighting
from guardhook.content.secrets.names import Role, role_of, secret_name
from guardhook.content.secrets.values import UUID, is_generated, is_secret_in_store, is_secret_in_text

_SIGN = r"""\\*["']?\]?[ \t]*(?::=|=>|[:=>])[ \t]*"""
_SCHEME = r"(?:(?i:bearer|basic|token|bot|apikey) +)?"
_KEYWORD = r"(?i:secret|token|pass|pwd?|key|cred|auth|_pat|bearer|jwt|cookie|salt|pepper)[\w-]*"
# Only values with a digit, or long ones, are worth a look in ordinary text. That rules out nearly all code.
_PROMISING = r"""\\*["'`]?""" + _SCHEME + r"""(?:[^\s"'=:>(,;]*[0-9]|[A-Za-z+/]{16})"""
_CLUES = rf"{_KEYWORD}{_SIGN}{_PROMISING}|Bearer [\w+/.-]{{16}}"
ANY_SETTING = rf"[A-Za-z_][\w.-]*{_SIGN}"
NAMED_SETTING = _KEYWORD + _SIGN

_NAME_AND_SIGN = rf"([\w.-]+){_SIGN}"
_QUOTED = rf"""(\\*["'`]){_SCHEME}([^\n]*?)\1"""
_BARE = _SCHEME + r"""((?:[^\s"'`&;,<\\]|[&;,](?![\w.-]{1,40}[=:]|[\s"']|$)|<(?!/)|\\/)+)"""
_USER_INFO = r"""://([^\s/:"']{0,256}):([^\s/"']{1,512})@(\[[\da-f:]{2,45}\]|[\w.-]{0,256})"""
_EXPRESSION = r"[A-Za-z_][\w.]*[(\[](?:.*[)\]])?|[a-z]+(?:\.[A-Za-z_]+)+!?"
_GRANTS = "(?i:api|access|auth|secret|pass)|_TOKEN|_KEY"
_LONGEST_NAME, _LONGEST_VALUE, _LONGEST_INNER_VALUE = 80, 8192, 300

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
    """The names and values at the matches of `pattern`, each of which starts in a name or at "Bearer"."""
    done = 0
    for start, _ in spans(pattern, data):
        # A value may hold further settings, as an address does. Reading each to its full length would be quadratic.
        if setting := _setting_at(text, start, start + (_LONGEST_VALUE if start >= done else _LONGEST_INNER_VALUE)):
            done = max(done, setting.start + len(setting.value))
            yield setting


def user_infos(text: str, data: bytes) -> Iterator[re.Match[str]]:
    """The addresses that have a password in them. The groups are user, password and host."""
    for start, _ in spans(r"://[^\s/:]*:[^\s/@]+@", data):
        if match := re.compile(_USER_INFO).match(text, start):
            yield match


def secrets_in_text(text: str, data: bytes) -> Iterator[Sighting]:
    """What ordinary text gives away."""
    for setting in settings_in(text, data, _CLUES):
        if _gives_away(setting):
            yield from _sightings(setting)
    yield from _connection_passwords(text, data, stored=False)


def secrets_in_store(text: str, data: bytes) -> Iterator[Sighting]:
    """What a credential file, an environment dump or a cut of either holds."""
    settings = list(settings_in(text, data, ANY_SETTING))
    # A password that is also the name of the user or the database is a development default, and a common word.
    ordinary = {setting.value for setting in settings if not secret_name(setting.name)}
    for setting in settings:
        if not setting.quoted and re.fullmatch(_EXPRESSION, setting.value):
            continue  # A search over a project prints its code beside its .env files.
        if "://" in setting.value:
            yield from _address_key(setting)
        elif secret_name(setting.name):
            if is_secret_in_store(setting.value) and setting.value not in ordinary:
                yield from _sightings(setting)
        elif role_of(setting.name) is Role.UNKNOWN and is_generated(setting.value):
            yield from _sightings(setting)
    yield from _connection_passwords(text, data, stored=True)
    for pattern in (_NETRC, _PGPASS):
        for match in re.finditer(pattern, text, re.MULTILINE):
            if is_secret_in_store(match["value"]):
                yield Sighting(*match.span("value"), Secret("password", match["value"]), match["host"] or "")
    yield from _lone_values(text)


def _setting_at(text: str, position: int, limit: int) -> Setting | None:
    if text.startswith("Bearer ", position):
        return _value_at(text, position, limit, "Authorization")
    match = re.compile(_NAME_AND_SIGN, re.ASCII).match(text, position)
    if not match or text.startswith(("=", ":", "//"), match.end()):
        return None
    before = text[max(0, position - _LONGEST_NAME) : position]
    opening = re.match(r"[\w.-]*", before[::-1], re.ASCII)
    name = (opening[0][::-1] if opening else "") + match[1]
    if match[0].rstrip().endswith(">") and "=>" not in match[0] and f"<{name}>" not in before + match[0]:
        return None
    if name == "PASS" and ":" in match[0]:
        return None  # A test runner's verdict, followed by the name of the test.
    return _value_at(text, match.end(), limit, name.lstrip("-.")[-_LONGEST_NAME:])


def _value_at(text: str, position: int, limit: int, name: str) -> Setting | None:
    if match := re.compile(_QUOTED).match(text, position, limit):
        return Setting(name, match[2], match.start(2), quoted=True)
    if match := re.compile(_BARE).match(text, position, limit):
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


def _connection_passwords(text: str, data: bytes, *, stored: bool) -> Iterator[Sighting]:
    for match in user_infos(text, data):
        user, written, host = match.groups()
        password = re.sub("%([0-7][0-9A-Fa-f])", lambda escape: chr(int(escape[1], 16)), written)
        real = is_secret_in_store(password) if stored else is_secret_in_text(password, Role.PASSWORD, quoted=True)
        for value in dict.fromkeys((written, password)) if real and password != user else ():
            yield Sighting(*match.span(2), Secret("connection_password", value), host)


def _address_key(setting: Setting) -> Iterator[Sighting]:
    """The random part of an address that is itself the credential: a key in place of a user, or a webhook's path."""
    match = re.search(r"://([\w-]{16,})@", setting.value)
    if not match and re.search("(?i)hook|rpc", setting.name):
        match = re.search(r"/([\w-]{16,})/?$", setting.value)
    if match and is_generated(match[1]):
        secret = Secret("secret", match[1], setting.name)
        yield Sighting(setting.start + match.start(1), setting.start + match.end(1), secret, setting.value)


def _lone_values(text: str) -> Iterator[Sighting]:
    """Values with no name, as `cut`, `awk` or a secret manager prints them."""
    lines = list(re.finditer(_LONE_VALUE, text, re.MULTILINE))
    nothing_else = len(lines) == text.strip().count("\n") + 1
    for line in lines:
        value = line[1]
        if re.match(r"[#\[]|[A-Za-z_][\w.-]*(?:=[^=]|:$)|[A-Z_\d]+=$|//", value) or "://" in value:
            continue
        if re.fullmatch(rf"[0-9a-f]{{40}}|[0-9a-f]{{64}}|{UUID}", value):
            found = nothing_else
        else:
            chosen = nothing_else and not re.fullmatch(r"[a-z\d]+(?:[-_.:/][a-z\d]+)+|[A-Z\d_]+", value)
            found = is_generated(value) or (chosen and is_secret_in_text(value, Role.PASSWORD, quoted=True))
        if found:
            yield Sighting(*line.span(1), Secret("secret", value))
