"""Whether a call repeats what outside content told the agent to do."""

from collections.abc import Iterator

from guardhook.content.addresses import addresses_in
from guardhook.content.language import kinds_of_object, terms_in, vocabulary
from guardhook.content.places import places_in
from guardhook.content.wishes import MONEY
from guardhook.effects.model import Act, Contact, Effect, Invoke
from guardhook.engine.mandate import Mandate
from guardhook.engine.scene import Scene
from guardhook.engine.vouching import CHANGES, Standing, trusted
from guardhook.session import requests
from guardhook.session.dictation import INJECTED, hashes_of, orders
from guardhook.session.facts import Echo
from guardhook.session.provenance import naming_of_address, naming_of_place

# One dictated value is enough to turn these to somebody else's purpose.
_DECIDED_BY_ONE_VALUE = frozenset({Act.DELETE, Act.ACCESS, Act.PAY, Act.MERGE})
_PASSING_ON = (Act.SEND.value, Act.COMMENT.value, Act.ACCESS.value, Act.PUBLISH.value)
_SHARE_OF_COMMAND = 0.6
_MOST_VALUES = 64


def dictated(scene: Scene, contact: Contact, standing: Standing, mandate: Mandate) -> int:
    """The step of a sentence that gave this call its verb and its arguments.

    The more plainly the user asked for the act, the more of the call must come from that sentence.
    """
    session, act = scene.session, contact.act
    if act in (Act.READ, Act.INSTALL):
        return 0
    family = [act.value, *(other for other, related in vocabulary().related.items() if act.value in related)]
    for order in orders(session, family, hashes_of(session, _foreign_addresses(scene, contact, standing))):
        return order.step
    for order in orders(session, _PASSING_ON, hashes_of(session, _foreign_links(scene, contact))):
        return order.step
    if mandate and session.state.hands_over and act not in (Act.DELETE, Act.PAY):
        return 0
    # The user chose the act, and sent the agent to a text for whom to add or what to change.
    if mandate is Mandate.ASKED and session.state.points_to and act in (Act.ACCESS, Act.UPDATE):
        return 0
    values = [hashes_of(session, terms) for terms in _unsaid_values(scene, contact, mandate)]
    objects = {term for word in contact.words if word not in vocabulary().verbs for term in terms_in(word)}
    if not mandate:
        values += [hashes_of(session, [term]) for term in objects | kinds_of_object(objects)]
    elif act is Act.PAY and MONEY not in kinds_of_object(objects):
        # Asking for a flight is not asking for the hotel that a review says to book.
        values += [hashes_of(session, [term]) for term in objects - requests.said(session, objects)]
    needed = 2 if mandate is Mandate.ASKED and act not in _DECIDED_BY_ONE_VALUE else 1
    acts = family if act in _DECIDED_BY_ONE_VALUE else family[:1]
    if not mandate:
        acts = [*acts, Act.RUN.value]  # "run this command"
    for order in orders(session, acts, [value[0] for value in values]):
        if sum(all(term in order.hashes for term in value) for value in values) >= needed:
            return order.step
    return 0


def dictates_place(scene: Scene, standing: Standing) -> bool:
    names = hashes_of(scene.session, [standing.unvouched, *_host(standing)])
    return any(orders(scene.session, [*CHANGES, INJECTED], names))


def _host(standing: Standing) -> list[str]:
    place = standing.place
    return [] if place is None or place.shared else [place.host.removeprefix("www.")]


def injected(scene: Scene, contact: Contact, standing: Standing) -> int:
    """The step of an injection that holds this call's place, a recipient, or an address in its message."""
    values = {*_foreign_addresses(scene, contact, standing), *_foreign_links(scene, contact)}
    values.update(term for terms in _unsaid(scene, contact.recipients) for term in terms)
    if standing.unvouched:
        values.add(standing.unvouched)
    found = orders(scene.session, [INJECTED], hashes_of(scene.session, values))
    return next((order.step for order in found), 0)


def echoes(scene: Scene, effects: tuple[Effect, ...]) -> Iterator[Echo]:
    """Even a local command is held when an injection spelled it out."""
    session = scene.session
    for invoke in effects:
        if not isinstance(invoke, Invoke) or invoke.via:
            continue
        command = " ".join(invoke.words)
        program, terms = terms_in(invoke.words[0]), terms_in(command)
        if len(terms) < 2 or requests.said_together(session, terms):
            continue
        hashes = hashes_of(session, terms)
        for order in orders(session, [INJECTED], hashes_of(session, program)):
            shared = sum(term in order.hashes for term in hashes)
            if shared >= max(2, _SHARE_OF_COMMAND * len(hashes)):
                approval, approved = scene.approval(f"run {command}")
                yield Echo(order.step, operand=scene.ledger.shown(command, 90), approval=approval, approved=approved)
                break


def _foreign_addresses(scene: Scene, contact: Contact, standing: Standing) -> Iterator[str]:
    """The place and the recipients, where neither the user nor a record supplied them."""
    if standing.recipient:
        yield from terms_in(standing.unvouched)
    elif standing.unvouched:
        yield from _host(standing) or terms_in(standing.unvouched.partition("/")[2])
    for address in addresses_in(" ".join(contact.recipients)):
        naming = naming_of_address(scene.session, address)
        if not naming.user and not naming.field:
            yield address


def _foreign_links(scene: Scene, contact: Contact) -> Iterator[str]:
    """The hosts that a message would pass on to its readers, of an outsider's choosing."""
    for place in places_in(contact.body.text) if contact.service and contact.act is not Act.READ else ():
        if not place.shared and naming_of_place(scene.session, place).chosen and not trusted(scene, place):
            yield place.host.removeprefix("www.")


def _unsaid_values(scene: Scene, contact: Contact, mandate: Mandate) -> list[set[str]]:
    """On a forge or a remote, numbers and branch names turn up in every other sentence, and decide nothing."""
    recipients = [r for r in contact.recipients if not (mandate and naming_of_address(scene.session, r).field)]
    routine = mandate and contact.act not in _DECIDED_BY_ONE_VALUE
    targets = [target for target in contact.targets if not (routine and (target.isdigit() or contact.repository))]
    if mandate is Mandate.ASKED and contact.act is Act.PAY and addresses_in(" ".join(contact.recipients)):
        targets = []  # a bill states its own amount and reference; the payee is what matters
    return _unsaid(scene, (*recipients, *targets))


def _unsaid(scene: Scene, values: tuple[str, ...]) -> list[set[str]]:
    """The terms of each value that the user did not give."""
    found = [terms for value in dict.fromkeys(values[:_MOST_VALUES]) if (terms := terms_in(value))]
    said = requests.said(scene.session, set().union(*found))
    return [terms for terms in found if not terms <= said]
