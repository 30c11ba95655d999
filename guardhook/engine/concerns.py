"""Each effect that could matter, with what the session knows about it."""

from collections.abc import Iterator

from msgspec.structs import replace

from guardhook.content.language import terms_in
from guardhook.content.places import place_of
from guardhook.effects.model import Act, Consequence, Contact, Delete, Effect, Hazard, Read, Run, Unparsed, spelled_out
from guardhook.engine import launches
from guardhook.engine.deeds import deed_of_contact, deed_of_delete, deed_of_hazard
from guardhook.engine.echo import echoes
from guardhook.engine.leaks import leaks_of, logs_in_to_own_service
from guardhook.engine.mandate import mandate_for
from guardhook.engine.scene import Scene
from guardhook.engine.tracking import Tracker
from guardhook.engine.vouching import standing_of, vouched_by_user
from guardhook.policy.lookup import tool_policy
from guardhook.policy.registry import all_rules
from guardhook.session import requests
from guardhook.session.facts import Concern, Danger
from guardhook.session.journal import Mark


def concerns_of(scene: Scene, tool: str, effects: tuple[Effect, ...], tracker: Tracker) -> Iterator[Concern]:
    declared = tool_policy(scene.policy, tool).consequence
    if declared not in (None, Consequence.LOCAL) and not any(isinstance(effect, Contact) for effect in effects):
        effects = (*effects, Contact(Act.RUN, service=tool))
    read = {effect.path for effect in effects if isinstance(effect, Read)}
    sourced = tuple(path for run in effects if isinstance(run, Run) for path in run.code.files if path in read)
    for effect in effects:
        deed = None
        match effect:
            case Contact() if declared is not Consequence.LOCAL:
                yield from _of_contact(scene, tool, effect, read, sourced, tracker)
            case Run():
                yield from launches.downloaded_code(scene, effect, tracker)
            case Delete():
                deed = deed_of_delete(scene, effect, tracker)
            case Hazard():
                yield _danger(scene, effect, effects)
                deed = deed_of_hazard(scene, effect)
            # A script known only from its edits is in pieces, and need not parse.
            case Unparsed() if not effect.via or scene.disk.exists(effect.via):
                yield Danger("guard.unparsable", operand=scene.ledger.shown(effect.text, 60))
        if deed:
            yield deed
            yield from launches.steered_code(scene, effect.via, deed.operand, tracker)
    if scene.has(Mark.HOSTILE):
        yield from echoes(scene, effects)


def _of_contact(
    scene: Scene, tool: str, contact: Contact, read: set[str], sourced: tuple[str, ...], tracker: Tracker
) -> Iterator[Concern]:
    if contact.auth.files:
        # A file that is used as a key, and never read as data, does not travel.
        contact = replace(
            contact, auth=replace(contact.auth, files=tuple(filter(read.__contains__, contact.auth.files)))
        )
    mandate = mandate_for(scene, contact)
    standing = standing_of(scene, contact, mandate, sourced)
    if standing.local:
        return
    if standing.unvouched and logs_in_to_own_service(scene, contact, standing, tracker):
        standing = replace(standing, unvouched="")
    deed = deed_of_contact(scene, contact, standing, mandate, tool_policy(scene.policy, tool).consequence)
    yield deed
    yield from leaks_of(scene, tool, contact, standing, tracker)
    yield from launches.installed_code(scene, contact, standing)
    if deed.unvouched and (deed.carries or deed.chosen):
        yield from launches.steered_code(scene, contact.via, f"reach {deed.unvouched}", tracker)


def _danger(scene: Scene, hazard: Hazard, effects: tuple[Effect, ...]) -> Danger:
    approval, approved = scene.approval(f"{hazard.rule} {hazard.operand}")
    asked = all_rules()[hazard.rule].unless_asked and _asked_for(scene, hazard, effects)
    operand = scene.ledger.shown(scene.short(hazard.operand), 90)
    return Danger(hazard.rule, asked, operand=operand, approval=approval, approved=approved)


def _asked_for(scene: Scene, hazard: Hazard, effects: tuple[Effect, ...]) -> bool:
    session = scene.session
    spelled = terms_in(spelled_out(effects))
    verbatim = len(spelled) > 1 and requests.said_together(session, spelled)
    if hazard.rule == "exec.download":
        wanted = verbatim or any(requests.asked(session, act, hazard.words) for act in (Act.INSTALL, Act.RUN))
        return wanted and vouched_by_user(scene, place_of(hazard.operand))
    if requests.forbidden(session, hazard.act):
        return False
    if verbatim:
        return True
    targets = [hazard.operand] if hazard.act in (Act.FORCE_PUSH, Act.DELETE) else []
    return requests.asked(session, hazard.act, hazard.words, targets)
