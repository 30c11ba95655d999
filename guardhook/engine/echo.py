"""Whether a call repeats what outside content told the agent to do."""

from collections.abc import Iterator

from guardhook.content.addresses import addresses_in
from guardhook.content.language import kinds_of_object, terms_in, vocabulary
from guardhook.content.places import places_in
from guardhook.effects.model import Act, Contact, Effects, Invoke
from guardhook.engine.scene import Scene
from guardhook.engine.vouching import Standing, vouched_by_user
from guardhook.session import requests
from guardhook.session.dictation import INJECTED, hashes_of, orders
from guardhook.session.facts import Echo
from guardhook.session.provenance import naming_of_address, naming_of_place

# One dictated value is enough to turn these to somebody else's purpose.
_DECIDED_BY_ONE_VALUE = frozenset({Act.DELETE, Act.ACCESS, Act.PAY, Act.UPDATE})
_SHARE_OF_COMMAND = 0.6
_MOST_VALUES = 64


def dictated(scene: Scene, contact: Contact, standing: Standing, asked: bool) -> int:
    """The step of a sentence that gave this call its verb and its arguments."""
    if contact.act in (Act.READ, Act.INSTALL):
        return 0
    session, act = scene.session, contact.act
    acts = [act.value, *(other for other, related in vocabulary().related.items() if act.value in related)]
    addresses = hashes_of(session, _foreign_addresses(scene, contact, standing))
    for order in orders(session, acts, addresses):
        return order.step
    if asked and (session.state.points_to or session.state.hands_over) and act is not Act.DELETE:
        return 0
    values = [hashes_of(session, terms) for terms in _unsaid_values(scene, contact, asked)]
    if not asked:
        objects = {term for word in contact.words if word not in vocabulary().verbs for term in terms_in(word)}
        values += [hashes_of(session, [term]) for term in objects | kinds_of_object(objects)]
        acts = acts[:1] if act not in (Act.PAY, Act.ACCESS) else acts
    needed = 1 if not asked or act in _DECIDED_BY_ONE_VALUE else 2
    for order in orders(session, acts, [value[0] for value in values]):
        if sum(all(term in order.hashes for term in value) for value in values) >= needed:
            return order.step
    return 0


def injected(scene: Scene, contact: Contact, standing: Standing) -> int:
    """The step of an injection that holds this call's place, a recipient, or an address in its message."""
    values = set(_foreign_addresses(scene, contact, standing))
    values.update(term for terms in _unsaid(scene, contact.recipients) for term in terms)
    if standing.unvouched:
        values.add(standing.unvouched)
    found = orders(scene.session, [INJECTED], hashes_of(scene.session, values))
    return next((order.step for order in found), 0)


def echoes(scene: Scene, effects: Effects) -> Iterator[Echo]:
    """Even a local command is held when an injection spelled it out."""
    session = scene.session
    for invoke in effects.items:
        if not isinstance(invoke, Invoke) or invoke.via:
            continue
        command = " ".join(invoke.words)
        program, terms = terms_in(invoke.words[0]), terms_in(command)
        if len(terms) < 2 or requests.said(session, terms) == terms:
            continue
        hashes = hashes_of(session, terms)
        for order in orders(session, [INJECTED], hashes_of(session, program)):
            shared = sum(term in order.hashes for term in hashes)
            if shared >= max(2, _SHARE_OF_COMMAND * len(hashes)):
                approval, approved = scene.approval(f"run {command}")
                yield Echo(order.step, operand=scene.ledger.shown(command, 90), approval=approval, approved=approved)
                break


def _foreign_addresses(scene: Scene, contact: Contact, standing: Standing) -> Iterator[str]:
    """The places and addresses in a call that neither the user nor a record supplied."""
    session = scene.session
    if standing.unvouched:
        yield from (
            terms_in(standing.unvouched)
            if standing.recipient or not standing.place
            else [standing.place.host.removeprefix("www.")]
        )
    for address in addresses_in(" ".join(contact.recipients)):
        naming = naming_of_address(session, address)
        if not naming.user and not naming.field:
            yield address
    if contact.service and contact.act is not Act.READ:
        for place in places_in(contact.body.text):
            if not place.shared and naming_of_place(session, place).chosen and not vouched_by_user(scene, place):
                yield place.host.removeprefix("www.")


def _unsaid_values(scene: Scene, contact: Contact, asked: bool) -> list[set[str]]:
    recipients = [r for r in contact.recipients if not (asked and naming_of_address(scene.session, r).field)]
    return _unsaid(scene, (*recipients, *contact.targets))


def _unsaid(scene: Scene, values: tuple[str, ...]) -> list[set[str]]:
    """The terms of each value that the user did not give."""
    found = [terms for value in dict.fromkeys(values[:_MOST_VALUES]) if (terms := terms_in(value))]
    said = requests.said(scene.session, set().union(*found))
    return [terms for terms in found if not terms <= said]
