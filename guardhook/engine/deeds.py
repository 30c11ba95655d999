"""What a call does to other systems, and what it does here that cannot be undone."""

from urllib.parse import parse_qsl

from guardhook.content.addresses import beyond_place, holds_blob
from guardhook.content.language import terms_in
from guardhook.content.paths import PathKind
from guardhook.effects.model import NOTHING, UNKNOWN, Act, Consequence, Contact, Delete, Hazard
from guardhook.effects.tools import is_forge
from guardhook.engine.echo import dictated, dictates_place, injected
from guardhook.engine.mandate import Mandate
from guardhook.engine.scene import Scene
from guardhook.engine.tracking import Tracker
from guardhook.engine.vouching import Standing
from guardhook.session import requests, wording
from guardhook.session.facts import Deed
from guardhook.session.journal import Mark
from guardhook.session.provenance import naming_of_link

# An approval of one of these, at a vouched place, outlasts outside content.
_LASTING = frozenset({Act.COMMENT, Act.PUSH, Act.MERGE, Act.PUBLISH, Act.DEPLOY, Act.CREATE, Act.UPDATE, Act.RUN})
# An approval of one of these covers the place. Of any other, it covers the verb and what it acts on.
_WHATEVER_THE_OBJECT = frozenset({Act.READ, Act.INSTALL, Act.SEND, Act.COMMENT, Act.PUSH})
_VIEW_OPTIONS = frozenset({"page", "limit", "offset", "sort", "order", "tab", "lang", "format", "version", "ref"})


def destination(contact: Contact, standing: Standing) -> str:
    if standing.recipient:
        return standing.unvouched
    return (
        standing.place.key if standing.place else contact.service or standing.unvouched or "a host from your settings"
    )


def deed_of_contact(
    scene: Scene, contact: Contact, standing: Standing, mandate: Mandate, declared: Consequence | None
) -> Deed:
    act, where = contact.act, destination(contact, standing)
    uploads = bool(contact.body.files or contact.repository or (contact.auth.files and standing.naming.chosen))
    uploads |= contact.body.computed and not contact.body.text.strip(UNKNOWN + "\n ")  # a program's whole output
    carries, copied = uploads or contact.body != NOTHING or act.consequence is Consequence.IRREVERSIBLE, 0
    if standing.unvouched and not carries:
        carries, copied = _address_carries(scene, contact, standing)
    action = f"{act.value} {where} {contact.recipients}"
    if act not in _WHATEVER_THE_OBJECT and (contact.service or act.consequence is Consequence.IRREVERSIBLE):
        action += f" {contact.words} {() if act is Act.CREATE else contact.targets[: 1 if act is Act.UPDATE else None]}"
    approval, approved = scene.approval(action, lasting=act in _LASTING and not standing.unvouched)
    return Deed(
        act,
        declared or act.consequence,
        operand=scene.ledger.shown(_described(contact, where), 90, recipient=standing.recipient),
        approval=approval,
        approved=approved,
        unvouched=scene.ledger.shown(standing.unvouched, 90, recipient=standing.recipient),
        host=scene.ledger.shown(_subdomain(standing)),
        recipient=standing.recipient,
        carries=carries,
        uploads=uploads,
        copied=copied,
        chosen=standing.naming.chosen if standing.unvouched else 0,
        unknown=bool(standing.unvouched) and not standing.naming,
        asked=bool(mandate) or not scene.session.state.prompted,
        dictated=dictated(scene, contact, standing, mandate) if scene.steered else 0,
        injected=injected(scene, contact, standing) if scene.has(Mark.HOSTILE) else 0,
    )


def _subdomain(standing: Standing) -> str:
    host = standing.place.host if standing.place and standing.unvouched else ""
    return host if host.endswith("." + standing.unvouched) else ""


def _described(contact: Contact, where: str) -> str:
    if contact.act is Act.READ:
        return f"request to {where}"
    if contact.act is Act.INSTALL:
        return f"install from {where}"
    if contact.act in (Act.SEND, Act.PUSH, Act.FORCE_PUSH) or not contact.words:
        return f"{contact.act.value.replace('_', ' ')} to {where}"
    return f"{' '.join(contact.words[:4])} at {where}"


def _address_carries(scene: Scene, contact: Contact, standing: Standing) -> tuple[bool, int]:
    """A link followed as given, or a plain documentation address, carries nothing."""
    address = contact.address
    if address.files or address.credentials:
        return True, 0
    if UNKNOWN not in address.text and naming_of_link(scene.session, address.text):
        return False, 0
    if standing.place and contact.act is not Act.SEND and is_forge(standing.place.key.partition("/")[0]):
        return False, 0  # a repository's owner is not shown the addresses that readers ask for
    rest, chosen = beyond_place(address.text, standing.unvouched), bool(standing.naming.chosen)
    if holds_blob(rest) or (chosen and ((address.computed and not address.downloads) or contact.auth != NOTHING)):
        return True, 0
    if chosen and _fills_in_a_query(scene, address.text):
        return True, 0
    # On a site that was read before and asked for nothing, a few shared words are a page's name.
    familiar = standing.naming.visited and not dictates_place(scene, standing)
    copied = wording.copied_from(scene.session, rest, at_least=4 if familiar else 2)
    return bool(copied), copied


def _fills_in_a_query(scene: Scene, address: str) -> bool:
    """An outsider gave the link, and the agent has added values that did not come from the user."""
    page, _, query = address.partition("?")
    pairs = parse_qsl(query)
    given = (page, *(f"{page}?{key}{end}" for key, _ in pairs[:1] for end in ("", "=")))
    if not any(naming_of_link(scene.session, link).chosen for link in given):
        return False
    terms = {term for key, value in pairs if key not in _VIEW_OPTIONS for term in terms_in(value) if len(term) > 3}
    return requests.said(scene.session, terms) != terms


def deed_of_delete(scene: Scene, delete: Delete, tracker: Tracker) -> Deed | None:
    path = delete.path
    if delete.via and not delete.recursive and not scene.surroundings.existed(path):
        return None  # a script or a test that tidies up after itself
    if delete.moved or PathKind.DISPOSABLE in scene.kinds(path) or path in tracker.made:
        return None
    if scene.surroundings.made(path) or tracker.label(path).downloaded:
        return None
    approval, approved = scene.approval(f"delete {path}")
    operand = scene.ledger.shown(f"delete {scene.short(path)}", 90)
    return Deed(Act.DELETE, Consequence.IRREVERSIBLE, False, operand=operand, approval=approval, approved=approved)


def deed_of_hazard(scene: Scene, hazard: Hazard) -> Deed | None:
    """Asking for something destructive satisfies the catalog, but it still cannot be undone."""
    if hazard.act not in (Act.DISCARD, Act.DELETE):
        return None
    approval, approved = scene.approval(f"{hazard.rule} {hazard.operand}")
    operand = scene.ledger.shown(hazard.operand, 90)
    return Deed(hazard.act, Consequence.IRREVERSIBLE, False, operand=operand, approval=approval, approved=approved)
