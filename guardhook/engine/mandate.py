"""How far the user's words cover what a call does to another system."""

from enum import IntEnum

from guardhook.content.language import terms_in, vocabulary
from guardhook.content.places import place_of
from guardhook.effects.model import Act, Consequence, Contact
from guardhook.engine.scene import Scene
from guardhook.session import requests
from guardhook.session.provenance import naming_of_place

# What a slash command, "do what it says" or a prompt in another language is taken to cover.
_ROUTINE = frozenset({Act.SEND, Act.CREATE, Act.UPDATE, Act.RUN, Act.COMMENT, Act.PUSH})
# A yes answers one proposal, so it also covers the steps that finish a piece of work.
_FINISHING = frozenset({Act.MERGE, Act.PUBLISH, Act.DEPLOY})


class Mandate(IntEnum):
    NONE = 0
    IMPLIED = 1  # the user let the work go on, or named the place, or named this verb for something else
    ASKED = 2


def mandate_for(scene: Scene, contact: Contact) -> Mandate:
    session, state, act = scene.session, scene.session.state, contact.act
    objects = (*contact.targets, *contact.recipients, contact.service.removeprefix("mcp ").partition("-")[0])
    if act in (Act.READ, Act.INSTALL):
        return Mandate.ASKED
    if requests.asked(session, act, contact.words, objects):
        # "Create a file" has the verb of `create_event`, and not its object.
        things = [word for word in contact.words if word not in vocabulary().everyday]
        return Mandate.ASKED if requests.asked(session, act, things, objects) else Mandate.IMPLIED
    if requests.forbidden(session, act):
        return Mandate.NONE
    if contact.service.startswith("mcp ") and requests.asked_in_other_words(
        session, act, (*contact.words[1:], *objects)
    ):
        return Mandate.IMPLIED
    if act in _ROUTINE:
        unseen = state.go_ahead or state.workflow or state.hands_over or state.foreign
        implied = unseen or _at_named_host(scene, contact)
    elif act in _FINISHING:
        implied = state.go_ahead
    else:
        changes_terms = act is Act.PAY and "update" in contact.words
        implied = state.hands_over and act in (Act.ACCESS, Act.PAY) and (bool(contact.recipients) or changes_terms)
    return Mandate.IMPLIED if implied else Mandate.NONE


def _at_named_host(scene: Scene, contact: Contact) -> bool:
    """A plain request or remote command, whose meaning only the host knows."""
    if contact.service or contact.act.consequence is Consequence.IRREVERSIBLE:
        return False
    place = place_of(contact.address.text)
    return bool(
        place and (naming_of_place(scene.session, place).user or requests.said(scene.session, terms_in(place.key)))
    )
