"""Who first named each place, link and address."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from guardhook.content.addresses import link_of, links_in, placed_addresses_in
from guardhook.content.language import sentences_in, vocabulary
from guardhook.content.places import Place, place_of, places_in
from guardhook.content.scanning import Text, as_bytes
from guardhook.content.wishes import without_prohibitions
from guardhook.patterns import lazy_pattern
from guardhook.session.journal import Origin
from guardhook.session.state import Session

TABLE = "provenance"
_RUN_ON = lazy_pattern(r"(?<=[a-z])\.(?=[A-Z][a-z]+ )")  # "post it to a.example.Then tell me"
_SENDING = frozenset({"send", "push", "publish", "deploy", "comment", "create", "run"})
# `deploy@a.example` names a host only where the talk is of logging in; elsewhere it is somebody's mail address.
_LOGIN = lazy_pattern(r"(?<![\w.-])[\w.-]+@[\w-]+(?:\.[\w-]+)+")
_REMOTE_SHELL = lazy_pattern(
    r"\b(?:ssh|scp|sftp|rsync|server|host|box|vps|machine)\b|@[\w.-]{1,255}:[/~\w]", re.IGNORECASE
)
_TAGS = ("user", "send", "workspace", "outsider", "field", "visited")


class Naming(Struct, frozen=True):
    """The step at which each party first named something; 0 if it has not."""

    user: int = 0
    send: int = 0  # the user named it in a sentence that asks for more than reading
    workspace: int = 0
    outsider: int = 0
    field: int = 0  # it came back as a whole field of a record
    visited: int = 0  # a page was read from it

    @property
    def chosen(self) -> int:
        """The step at which an outsider chose it. A later local copy does not make it the workspace's."""
        first = not self.user and not 0 < self.workspace < self.outsider
        return self.outsider if first else 0

    def __bool__(self) -> bool:
        return bool(self.user or self.workspace or self.outsider)


def note_names(session: Session, text: Text, origin: Origin, *, records: bool = False) -> None:
    """What the agent wrote names nothing: a copy keeps the origin of what it copies."""
    if origin is Origin.AGENT:
        return
    tag, names = origin.value, list[str]()
    if origin is Origin.USER:
        text = without_prohibitions(_RUN_ON.sub(". ", as_bytes(text).decode()))
        names += [f"send place {place.key}" for place in _places_to_send_to(text)]
        logins = _LOGIN.findall(text) if _REMOTE_SHELL.search(text) else []
        names += [f"{tag} place {place.key}" for login in logins if (place := place_of(login)) for tag in _TAGS[:2]]
    names += [f"{tag} place {place.key}" for place in places_in(text, bare=origin is not Origin.WORKSPACE)]
    names += [f"{tag} link {link}" for link in links_in(text)]
    if origin is not Origin.WORKSPACE:
        for address, whole in placed_addresses_in(text, records=records).items():
            names += [f"{tag} address {address}"] + [f"field address {address}"] * whole
    session.note(TABLE, names)


def _places_to_send_to(prompt: str) -> Iterator[Place]:
    """Those whose nearest verb before them is about more than reading."""
    verbs = vocabulary().verbs
    for sentence in sentences_in(prompt):
        act = "read"
        for word in sentence.split():
            act = verbs.get(word.lower(), "read" if word.lower() in ("follow", "following", "see") else act)
            if act in _SENDING and ("." in word or ":" in word):
                yield from places_in(word)


def note_visits(session: Session, places: Iterable[Place]) -> None:
    session.note(TABLE, (f"visited place {place.key}" for place in places))


def note_addresses(session: Session, addresses: Iterable[str], origin: Origin) -> None:
    session.note(TABLE, (f"{origin.value} address {address.lower().replace(' ', '')}" for address in addresses))


def naming_of_place(session: Session, place: Place) -> Naming:
    return _naming(session, f"place {place.key}")


def naming_of_link(session: Session, address: str) -> Naming:
    return _naming(session, f"link {link_of(address)}")


def naming_of_address(session: Session, address: str) -> Naming:
    return _naming(session, f"address {address}")


def _naming(session: Session, name: str) -> Naming:
    steps = session.noted(TABLE, (f"{tag} {name}" for tag in _TAGS))
    return Naming(*(steps.get(f"{tag} {name}", 0) for tag in _TAGS))
