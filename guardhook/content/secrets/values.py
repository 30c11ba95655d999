"""Whether a value is a real secret, and not a placeholder, a reference or a piece of code."""

import re

from guardhook.content.randomness import looks_random
from guardhook.content.secrets.names import Role
from guardhook.content.secrets.words import word_list, words_of

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

_SHORTEST = 6
_REFERENCE = (
    r"\$[{(]|\{\{|\{[\w.\[\]]*\}|%[s(]"
    r"|^(?:\$[A-Za-z_][a-z_]*\d?$|\$[A-Z_][A-Z_\d]*\b|%\w+%$|<.*>$|\[.*\]$|`|&(?:lt|#\w+);)"
)
_LOCATION = r"(?:~|\.\.?|[A-Za-z]:)[/\\]|/[a-z_.]+(?:/|$)|/[A-Z][a-z]+/|[a-z][a-z0-9+.]*://|arn:|[\w.+-]+@[\w-]+\.[a-z]"
_FILE_OR_HOST = r"[\w./-]+\.[a-z]{2,5}(?::\d+)?"
_KEY_FILE = r"[\w./-]+\.(?:pem|key|json|p12|pfx|p8|jks|crt|txt|ya?ml)"
_DIGEST = r"(?:sha\d+|md5|h1)[-:=]|\$(?:2[abxy]?|argon2\w*|[156y]|apr1|scrypt|pbkdf2[\w-]*)\$|pbkdf2[_:]|ENC[\[(]"
_PUBLISHED = r"pk_(?:live|test)_|pk\.eyJ|phc_|sb_publishable_|age1|ssh-(?:rsa|ed25519) |AAAA[BC]3Nza|-----|eyJ[\w-]*$"
_CODE = (
    r"[A-Za-z_$][\w$]*(?:(?:[.]|::|->|\?\.)[A-Za-z_$][\w$]*)+!?$|[&*!@]?[A-Za-z_][\w.:]*[(\[<{]|[(\[{/\\]|!+[A-Za-z_]"
)


def is_reference(value: str) -> bool:
    """Whether it says where a secret is, or stands in for one: `$TOKEN`, `{{ key }}`, a path, an address."""
    return bool(re.search(_REFERENCE, value) or re.match(_LOCATION, value))


def is_made_up(value: str) -> bool:
    """Whether a person typed it as an example, a fixture or a development default."""
    lowered = value.lower()
    if any(part in lowered for part in word_list("placeholder_parts")) or "..." in value or "…" in value:
        return True
    if lowered.rstrip("0123456789!@#._-") in word_list("defaults"):
        return True
    # A short word turns up by chance between the case changes of a random value, but not between its separators.
    words = re.split(r"[\W_]+", lowered) if _has_random_run(value) else words_of(value)
    return any(word in word_list("placeholder_words") for word in words if len(word) > 2 or not looks_random(value))


def is_generated(value: str) -> bool:
    """Whether a value with no name to go by is random enough to be a credential."""
    return (
        len(value) >= 16
        and " " not in value
        and (_has_random_run(value) or (not re.fullmatch(r"[\w.:,/+-]+", value) and _is_dense(value)))
        and not re.fullmatch(_FILE_OR_HOST, value)
        and _may_be_secret(value)
    )


def is_secret_in_text(value: str, role: Role, *, quoted: bool) -> bool:
    """For a secret-named value in source, logs or prose, where most such values are code or fixtures."""
    if len(value) < 8 or " " in value or not value.isascii() or (not quoted and re.match(_CODE, value)):
        return False
    if role is Role.PASSWORD:
        convincing = _is_chosen_password(value, quoted) or _has_random_run(value) or _is_dense(value)
    else:
        # Sixteen hex digits are more often a short hash than a credential.
        convincing = len(value) >= (16 if value.strip("0123456789abcdef") else 20) and not re.search(r"\w-\w\]", value)
        convincing = convincing and (_has_random_run(value) or _is_dense(value) or bool(re.search(UUID, value)))
    return convincing and not re.fullmatch(_FILE_OR_HOST, value) and _may_be_secret(value)


def is_secret_in_store(value: str) -> bool:
    """For a secret-named value in a credential file, where it is real unless it shows otherwise."""
    return (
        len(value) >= _SHORTEST and len(set(value)) > 3 and not re.fullmatch(_KEY_FILE, value) and _may_be_secret(value)
    )


def _may_be_secret(value: str) -> bool:
    return not (is_reference(value) or re.match(_DIGEST, value) or re.match(_PUBLISHED, value) or is_made_up(value))


def _has_random_run(value: str) -> bool:
    return any(looks_random(run) and not run.isdigit() for run in re.findall(r"[A-Za-z0-9]{14,}", value))


def _is_dense(value: str) -> bool:
    """Random throughout, with punctuation among the generator's characters."""
    mixed = value != value.lower() and value != value.upper()
    return len(value) >= 12 and mixed and not value.isalpha() and looks_random(re.sub(r"[\W_]", "", value))


def _is_chosen_password(value: str, quoted: bool) -> bool:
    """Letters with digits, in a form that no identifier or version has."""
    if not (re.search(r"\d", value) and re.search(r"[A-Za-z]{2}", value)) or re.search(r"[\\|]|\[.*\]|,\w+:", value):
        return False
    return quoted or not re.fullmatch(r"[a-z\d]+(?:_[a-z\d]+)+|[A-Z\d_]+|[A-Z]?[a-z]+\d*(?:[A-Z][a-z]+\d*)+", value)
