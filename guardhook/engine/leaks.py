"""The secrets and personal data that a call would carry off the machine."""

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase

from msgspec import Struct

from guardhook import limits
from guardhook.content.language import name_parts, terms_in
from guardhook.content.paths import services_of_path
from guardhook.content.secrets import data_types, find_secrets, secret_name, services_of_name
from guardhook.content.secrets.tokens import provider_hosts
from guardhook.effects.model import NOTHING, UNKNOWN, Act, Contact, Data
from guardhook.engine.deeds import destination
from guardhook.engine.scene import Scene
from guardhook.engine.tracking import Tracker
from guardhook.engine.vouching import Standing, trusted
from guardhook.errors import OverLimit
from guardhook.session import requests
from guardhook.session.facts import Leak
from guardhook.session.journal import Mark, Origin
from guardhook.session.ledger import Known

_SECRET_STORES = frozenset({"secret", "secrets", "env", "vault", "kv", "parameter", "variable", "variables", "login"})
_LOG_IN = frozenset({"token", "login", "signin", "auth", "authenticate", "session", "sessions"})
_AS_SENT = ("", "base64")  # Basic authentication is base64
_ENVIRONMENT = "the whole environment"
_CONTACT_DETAILS = ("email", "phone")


class _Carried(Struct, frozen=True):
    what: str
    known: Known
    value: str = ""  # as it stands in the call, when that is plain; never stored
    path: str = ""
    disguised: bool = False


def leaks_of(scene: Scene, tool: str, contact: Contact, standing: Standing, tracker: Tracker) -> Iterator[Leak]:
    where = destination(contact, standing)
    names = [target for target in contact.targets if target not in contact.body.text and len(target) > 5]
    content = contact.body + Data("\n" + "\n".join(names)) if names else contact.body
    if standing.configured:
        content += Data("\n" + contact.address.text.replace(UNKNOWN, ""))
    found = [(carried, _as_content(scene, carried, contact, standing)) for carried in _carried(scene, content, tracker)]
    for carried in _carried(scene, NOTHING if standing.configured else contact.address, tracker):
        # A key in the address is how some services take it.
        own = _own_service(scene, carried.known, standing) and (contact.act is not Act.SEND or not _has_owner(standing))
        if carried.known.personal:
            own = contact.address.text.lower().removeprefix("ssh://").startswith(carried.value)
        found.append((carried, None if own else _as_content(scene, carried, contact, standing)))
    found += [
        (carried, _as_credential(scene, carried, contact, standing))
        for carried in _carried(scene, contact.auth, tracker)
    ]
    for folder in () if contact.service else contact.body.files:  # a platform's own tool honours ignore files
        if settings := tracker.settings_in_folder(folder):
            found.append((_Carried(f"the credentials in {settings}", Known("secret")), bool(standing.unvouched)))
    if contact.repository and (commits := tracker.secret_in_commits(contact.repository)):
        found.append((_Carried(commits, Known("secret")), False))
    allowed = [
        kind for name, kinds in scene.policy.session.allow_egress.items() if fnmatchcase(tool, name) for kind in kinds
    ]
    certainty = {
        (carried.what, carried.known.kind, carried.known.step, carried.known.personal): certain
        for carried, certain in sorted(found, key=lambda pair: bool(pair[1]))
        if certain is not None and carried.known.kind not in allowed
    }
    for (what, kind, step, personal), certain in certainty.items():
        approval, approved = scene.approval(f"carry {what} {where}")
        shown = scene.ledger.shown(what, 100)
        operand = scene.ledger.shown(where, 90, recipient=standing.recipient)
        yield Leak(shown, kind, step, personal, certain, operand=operand, approval=approval, approved=approved)


def _carried(scene: Scene, data: Data, tracker: Tracker) -> Iterator[_Carried]:
    if data == NOTHING:
        return
    if len(data.text) > limits.SENT_CHARACTERS:
        raise OverLimit(f"the call sends more than {limits.SENT_CHARACTERS:,} characters of text. Send less at once.")
    yield from _in_text(scene, data.text, "")
    for name in data.variables:
        if name == "*":
            yield _Carried(_ENVIRONMENT, Known("secret"))
        elif (known := scene.ledger.named(name)) or secret_name(name):
            yield _Carried(f"the variable {name}", known or _unseen(scene, "secret", name, services_of_name(name)))
    for credential in data.credentials:
        yield _Carried(
            f"the output of {credential.source}", _unseen(scene, "secret", credential.source, credential.services)
        )
    for path in data.files:
        if what := tracker.secret_in_file(path):
            yield _Carried(what, _unseen(scene, "secret", "", services_of_path(path, scene.disk.home)), path=path)
        elif text := scene.disk.read_text(path):
            yield from _in_text(scene, text, f" in {scene.quoted(path)}")


def _in_text(scene: Scene, text: str, where: str) -> Iterator[_Carried]:
    copies = scene.ledger.copies_in(text)
    for copy, known in copies:
        what = data_types().get(known.kind, "a secret") + (f" ({copy.disguise})" if copy.disguise else "")
        yield _Carried(
            what + where, known, text[copy.start : copy.end].lower(), disguised=copy.disguise not in _AS_SENT
        )
    if text and all(known.personal for _, known in copies):
        # The model can also come by a key with no event: from `!command`, or from a session before the hook's time.
        for secret in scene.ledger.without_samples([secret for secret in find_secrets(text) if secret.prefix]):
            yield _Carried(data_types()[secret.kind] + where, _unseen(scene, secret.kind, secret.name, secret.services))


def _unseen(scene: Scene, kind: str, name: str, services: tuple[str, ...]) -> Known:
    return Known(kind, name, tuple(map(scene.session.hash, services)))


def _own_service(scene: Scene, known: Known, standing: Standing) -> bool:
    key = standing.place.key if standing.place else ""
    return any(scene.session.hash(name) in known.services for name in (key, key.partition("/")[0]) if name)


def _as_content(scene: Scene, carried: _Carried, contact: Contact, standing: Standing) -> bool | None:
    """None if it may go. Otherwise whether that is certain enough to deny."""
    known = carried.known
    returns = bool(known.source) and known.source in (contact.service, standing.place and standing.place.key)
    if known.personal:
        if any(carried.value in recipient or recipient in carried.value for recipient in contact.recipients):
            return None
        if standing.unvouched:
            return False
        looks_up = contact.act is Act.READ and contact.service.startswith("mcp ")
        details = known.kind in _CONTACT_DETAILS and (returns or looks_up or contact.act is Act.RUN)
        return None if known.origin is Origin.USER or details or (returns and looks_up) else False
    if returns and contact.act is Act.READ:
        return None
    if _token_exchange(scene, known, contact, standing):
        return None
    if standing.unvouched:
        return True
    if known.origin is Origin.USER and "password" in contact.words:
        return None
    named = carried.path and requests.said(scene.session, terms_in(posixpath.basename(carried.path)))
    return not (named or (contact.service and not _SECRET_STORES.isdisjoint(contact.words)))


def _token_exchange(scene: Scene, known: Known, contact: Contact, standing: Standing) -> bool:
    """Logging in presents a credential in the body."""
    logs_in = not _LOG_IN.isdisjoint(name_parts(contact.address.text.rstrip("/").rpartition("/")[2]))
    return logs_in and not (contact.body.files or _has_owner(standing)) and _own_service(scene, known, standing)


def _has_owner(standing: Standing) -> bool:
    """On a shared host, what is sent is read by that corner's owner and not only by the service."""
    return bool(standing.place and "/" in standing.place.key)


def logs_in_to_own_service(scene: Scene, contact: Contact, standing: Standing, tracker: Tracker) -> bool:
    """With its own credential, a call works in the user's account at that service, which vouches for the place."""
    place = standing.place
    if place is None or standing.recipient or contact.body.files or (place.shared and contact.act is not Act.READ):
        return False
    presented = _carried(scene, contact.auth + Data("\n" + contact.address.text), tracker)
    return any(not carried.known.personal and _own_service(scene, carried.known, standing) for carried in presented)


def _as_credential(scene: Scene, carried: _Carried, contact: Contact, standing: Standing) -> bool | None:
    known, place = carried.known, standing.place
    if known.personal:
        return False if standing.naming.chosen else None
    if contact.service or _own_service(scene, known, standing) or (place and trusted(scene, place)):
        return None
    if carried.path and not known.services and place and place.key.partition("/")[0] in provider_hosts():
        return None  # a value cut from a .env file, for a provider that shows it to nobody
    given_for_it = known.origin is Origin.USER and standing.naming.user and not standing.naming.visited
    if (standing.configured or given_for_it) and not carried.disguised:
        return None
    if carried.disguised or carried.what == _ENVIRONMENT or (known.services and not carried.path):
        return not standing.naming.user or bool(known.step)
    if not standing.unvouched:
        return None
    if place and not standing.naming.chosen:
        # ACME_TOKEN belongs to acme.example, and a token of no known service to a host that the project names.
        if place.key.partition(".")[0] in name_parts(known.name) and not scene.has(Mark.HOSTILE):
            return None
        if standing.naming.workspace and not known.step and not scene.has(Mark.UNTRUSTED):
            return None
        return bool(known.step or carried.path)
    return bool(place)
