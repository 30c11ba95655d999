"""Finds the credentials in a text."""

import re

from msgspec.structs import replace

from guardhook.content.scanning import narrow
from guardhook.content.secrets.model import Secret, Sighting
from guardhook.content.secrets.names import secret_name
from guardhook.content.secrets.services import Neighbours
from guardhook.content.secrets.settings import secrets_in_store, secrets_in_text
from guardhook.content.secrets.tokens import providers, services_of_name, shaped_secrets

__all__ = ["PERSONAL_TYPES", "Secret", "data_types", "find_secrets", "secret_name", "services_of_name", "sightings_in"]

PERSONAL_TYPES = {"email": "an e-mail address", "phone": "a phone number", "card": "a card number", "iban": "an IBAN"}
_ESCAPED_BLANK = r"\\(?:[nt]|r(?= |\\n))"
_BLANKS = {"\\n": " \n", "\\r": "  ", "\\t": " \t"}
_SHAPELESS_TYPES = {
    "private_key": "a private key",
    "connection_password": "the password of a connection string",
    "password": "a password",
    "secret": "a secret value",
}


def data_types() -> dict[str, str]:
    """Each kind of secret and personal data, with the phrase that messages use for it."""
    return {kind: shape.phrase for kind, shape in providers().tokens.items()} | _SHAPELESS_TYPES | PERSONAL_TYPES


def find_secrets(text: str, *, credential_file: bool = False, public: bool = False) -> list[Secret]:
    """Each secret of `text`, once.

    With `credential_file`, the text comes from a store of secrets, so any secret-named or random value is one.
    With `public`, it comes from a page that anyone can read, so its keys are samples or no longer secret.
    """
    if public and not credential_file:
        return []
    text = _with_lines_restored(text)
    data = narrow(text)
    neighbours = Neighbours(text, data, stored=credential_file)
    found: dict[str, Secret] = {}
    for sighting in _sightings(text, data, credential_file):
        secret = sighting.secret
        first = found.get(secret.value, secret)
        services = (*first.services, *(secret.services or services_of_name(secret.name)))
        services += neighbours.services_of(sighting)
        found[secret.value] = replace(first, services=tuple(dict.fromkeys(services)))
    return list(found.values())


def sightings_in(text: str) -> list[Sighting]:
    """Where the secrets of an ordinary text stand."""
    text = _with_lines_restored(text)
    return _sightings(text, narrow(text), credential_file=False)


def _with_lines_restored(text: str) -> str:
    """Undoes the escaped line ends of a JSON string, and keeps every offset."""
    return re.sub(_ESCAPED_BLANK, lambda escape: _BLANKS[escape[0]], text) if "\\" in text else text


def _sightings(text: str, data: bytes, credential_file: bool) -> list[Sighting]:
    """In order. Where two detectors saw the same value, the shape gives its kind and the setting its name."""
    shaped = list(shaped_secrets(text, data))
    placed = list(secrets_in_store(text, data) if credential_file else secrets_in_text(text, data))
    kept: list[Sighting] = []
    # The sort is stable, so a shape comes before a setting that starts with it.
    for sighting in sorted(shaped + placed, key=lambda each: each.start):
        last = kept[-1] if kept else None
        if last is None or sighting.end > last.end or (last.secret.name and sighting.secret.kind == "password"):
            kept.append(sighting)
        elif last.secret.kind in providers().tokens or last.secret.kind == "private_key":
            name = last.secret.name or sighting.secret.name
            kept[-1] = replace(last, secret=replace(last.secret, name=name), address=last.address or sighting.address)
        elif sighting.start == last.start or sighting.secret.prefix:
            kept.append(sighting)
    return kept
