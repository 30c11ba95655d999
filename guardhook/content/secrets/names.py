"""What the name of a variable, key or header says about its value."""

from enum import Enum, auto
from functools import lru_cache

from guardhook.content.secrets.words import word_list, words_of

# Written as one word with what comes before: PGPASSWORD, authtoken.
_GLUED = ("password", "passwd", "secret", "token", "apikey", "accesskey", "secretkey", "privatekey")


class Role(Enum):
    PASSWORD = auto()
    CREDENTIAL = auto()
    HARMLESS = auto()
    """An id, a hash, a handle or a published key: random, and no secret."""
    UNKNOWN = auto()


def secret_name(name: str) -> bool:
    """Whether a variable or key is named like a secret."""
    return role_of(name) in (Role.PASSWORD, Role.CREDENTIAL)


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role:
    words = words_of(name)
    if not words or name in ("PWD", "pwd") or not word_list("published").isdisjoint(words):
        return Role.HARMLESS if words else Role.UNKNOWN
    if "_".join(words[-2:]) in word_list("connection"):
        return Role.CREDENTIAL
    while len(words) > 1 and words[-1] in word_list("neutral_endings"):
        words.pop()
    last, before = words[-1], words[-2] if len(words) > 1 else ""
    qualified = before in word_list("key_qualifiers") or (before and name.isupper())
    if last in word_list("password") or last.endswith(_GLUED[:2]):
        role = Role.PASSWORD
    elif last in word_list("credential") or last.endswith(_GLUED) or (last == "key" and qualified):
        role = Role.CREDENTIAL
    else:
        return Role.UNKNOWN if word_list("harmless").isdisjoint(words[-2:]) else Role.HARMLESS
    return Role.HARMLESS if before in word_list("not_secret") else role


def stem_of(name: str) -> tuple[str, ...]:
    """The words that say which service a setting belongs to: billing, for BILLING_API_TOKEN and BILLING_URL."""
    lists = [word_list(each) for each in ("password", "credential", "address", "generic", "neutral_endings")]
    return tuple(word for word in words_of(name) if word != "key" and not any(word in each for each in lists))
