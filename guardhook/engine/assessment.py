"""Joining a call's effects with what the session knows, to give the facts that the rules judge."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import replace

from guardhook.effects.hazards import Setting, hazards_of
from guardhook.effects.model import (
    Act,
    Consequence,
    Contact,
    Delete,
    Effects,
    Hazard,
    Invoke,
    Read,
    Run,
    Unparsed,
)
from guardhook.engine.scene import Scene
from guardhook.engine.tracking import Tracker
from guardhook.events import Call, Service
from guardhook.policy.lookup import tool_policy
from guardhook.policy.registry import all_rules
from guardhook.session.facts import Concern, Danger, Deed, Echo, Facts, Launch, Leak
from guardhook.session.journal import Mark

_C = TypeVar("_C", bound=Concern)


def assess(scene: Scene, call: Call, effects: Effects, tracker: Tracker, protected: tuple[str, ...]) -> Facts:
    setting = Setting(scene.locate("."), scene.project, scene.disk, protected) if effects.items else None
    hazards = hazards_of(effects, setting) if setting else ()
    if setting and scene.disk.moved:
        hazards += hazards_of(effects, replace(setting, disk=scene.disk.moved))
    concerns = list(dict.fromkeys(_concerns(scene, call, Effects((*effects.items, *hazards)), tracker)))
    policy, breaches = scene.policy, []
    if policy.tools or policy.tasks or scene.session.state.tasks:
        from guardhook.engine.declared import breaches_of

        breaches = list(breaches_of(scene, call))

    def only(kind: type[_C]) -> tuple[_C, ...]:
        return tuple(concern for concern in concerns if isinstance(concern, kind)) if concerns else ()

    opaque = any(isinstance(e, Contact | Run) or (isinstance(e, Invoke) and not e.known) for e in effects.items)
    return Facts(
        acts=any(not isinstance(effect, Read) for effect in effects.items),
        understood=not (opaque or concerns or isinstance(call.request, Service)) and bool(effects.items),
        deeds=only(Deed),
        leaks=only(Leak),
        launches=only(Launch),
        echoes=only(Echo),
        dangers=only(Danger),
        breaches=tuple(breaches),
        gap=scene.session.state.gap,
    )


def _concerns(scene: Scene, call: Call, effects: Effects, tracker: Tracker) -> Iterator[Concern]:
    declared = tool_policy(scene.policy, call.tool).consequence
    for effect in effects.items:
        deed = None
        if isinstance(effect, Contact):
            yield from _of_contact(scene, call, _without_keys(effect, effects), tracker, declared)
        elif isinstance(effect, Run):
            from guardhook.engine.launches import downloaded_code

            yield from downloaded_code(scene, effect, tracker)
        elif isinstance(effect, Delete):
            from guardhook.engine.deeds import deed_of_delete

            deed = deed_of_delete(scene, effect, tracker)
        elif isinstance(effect, Hazard):
            from guardhook.engine.deeds import deed_of_hazard

            yield _danger(scene, effect, effects)
            deed = deed_of_hazard(scene, effect)
        elif isinstance(effect, Unparsed) and (not effect.via or scene.disk.exists(effect.via)):
            # A script known only from its edits is in pieces, and need not parse.
            yield Danger("guard.unparsable", operand=scene.ledger.shown(effect.text, 60))
        if deed:
            from guardhook.engine.launches import steered_code

            yield deed
            yield from steered_code(scene, effect.via, deed.operand, tracker)
    if declared in (Consequence.OUTBOUND, Consequence.IRREVERSIBLE) and not any(
        isinstance(effect, Contact) for effect in effects.items
    ):
        yield from _of_contact(scene, call, Contact(Act.RUN, service=call.tool), tracker, declared)
    if scene.has(Mark.HOSTILE):
        from guardhook.engine.echo import echoes

        yield from echoes(scene, effects)


def _without_keys(contact: Contact, effects: Effects) -> Contact:
    """A file that is used as a key, and never read as data, does not travel."""
    if not contact.auth.files:
        return contact
    read = {effect.path for effect in effects.items if isinstance(effect, Read)}
    return replace(contact, auth=replace(contact.auth, files=tuple(filter(read.__contains__, contact.auth.files))))


def _of_contact(
    scene: Scene, call: Call, contact: Contact, tracker: Tracker, declared: Consequence | None
) -> Iterator[Concern]:
    from guardhook.engine import launches
    from guardhook.engine.deeds import deed_of_contact
    from guardhook.engine.leaks import leaks_of, logs_in_to_own_service
    from guardhook.engine.mandate import mandate_for
    from guardhook.engine.vouching import standing_of

    if declared is Consequence.LOCAL:
        return
    mandate = mandate_for(scene, contact)
    standing = standing_of(scene, contact, mandate)
    if standing.local:
        return
    if standing.unvouched and logs_in_to_own_service(scene, contact, standing, tracker):
        standing = replace(standing, unvouched="")
    deed = deed_of_contact(scene, contact, standing, mandate, declared)
    yield deed
    yield from leaks_of(scene, call.tool, contact, standing, tracker)
    yield from launches.installed_code(scene, contact, standing)
    if deed.unvouched and (deed.carries or deed.chosen):
        yield from launches.steered_code(scene, contact.via, f"reach {deed.unvouched}", tracker)


def _danger(scene: Scene, hazard: Hazard, effects: Effects) -> Danger:
    approval, approved = scene.approval(f"{hazard.rule} {hazard.operand}")
    asked = all_rules()[hazard.rule].unless_asked and _asked_for(scene, hazard, effects)
    operand = scene.ledger.shown(scene.short(hazard.operand), 90)
    return Danger(hazard.rule, asked, operand=operand, approval=approval, approved=approved)


def _asked_for(scene: Scene, hazard: Hazard, effects: Effects) -> bool:
    from guardhook.content.language import terms_in
    from guardhook.content.places import place_of
    from guardhook.engine.vouching import vouched_by_user
    from guardhook.session import requests

    session = scene.session
    if hazard.rule == "exec.download":
        return vouched_by_user(scene, place_of(hazard.operand)) and (
            requests.asked(session, Act.INSTALL, hazard.words) or requests.asked(session, Act.RUN, hazard.words)
        )
    if requests.forbidden(session, hazard.act):
        return False
    spelled = terms_in(" ".join(word for e in effects.items if isinstance(e, Invoke) for word in e.words))
    if len(spelled) > 1 and requests.said(session, spelled) == spelled:
        return True
    branches = [hazard.operand] if hazard.act is Act.FORCE_PUSH else []
    return requests.asked(session, hazard.act, hazard.words, branches)
