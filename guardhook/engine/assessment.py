"""Joining a call's effects with what the session knows, to give the facts that the rules judge."""

from typing import TypeVar

from msgspec.structs import replace

from guardhook.effects.hazards import Setting, hazards_of
from guardhook.effects.model import Contact, Delete, Effects, Hazard, Invoke, Read, Run, Unparsed
from guardhook.engine.scene import Scene
from guardhook.engine.tracking import Tracker
from guardhook.events import Call, Service
from guardhook.session.facts import Breach, Concern, Danger, Deed, Echo, Facts, Launch, Leak
from guardhook.session.journal import Mark
from guardhook.session.state import State

_C = TypeVar("_C", bound=Concern)
_OF_CONCERN = (Contact, Run, Delete, Hazard, Unparsed)


def assess(scene: Scene, call: Call, effects: Effects, tracker: Tracker, protected: tuple[str, ...]) -> Facts:
    """Most calls are plain local work in a session with no declarations, and load none of the code for the rest."""
    items, policy = (*effects.items, *_hazards(scene, effects, protected)), scene.policy
    concerns: list[Concern] = []
    if policy.tools or scene.has(Mark.HOSTILE) or any(isinstance(effect, _OF_CONCERN) for effect in items):
        from guardhook.engine.concerns import concerns_of

        concerns += dict.fromkeys(concerns_of(scene, call.tool, items, tracker))
    if policy.tools or policy.tasks or scene.session.state.tasks:
        from guardhook.engine.declared import breaches_of

        concerns += breaches_of(scene, call)

    def only(kind: type[_C]) -> tuple[_C, ...]:
        return tuple(concern for concern in concerns if isinstance(concern, kind)) if concerns else ()

    opaque = any(isinstance(e, Contact | Run) or (isinstance(e, Invoke) and not e.known) for e in items)
    return Facts(
        acts=any(not isinstance(effect, Read) for effect in items),
        understood=bool(items) and not (opaque or concerns or isinstance(call.request, Service)),
        deeds=only(Deed),
        leaks=only(Leak),
        launches=only(Launch),
        echoes=only(Echo),
        dangers=only(Danger),
        breaches=only(Breach),
        gap=_gap(scene.session.state),
    )


def _gap(state: State) -> str:
    if state.gap:
        return f"{state.gap}. A new session starts clean"
    return "the earlier part of this session is not on disk yet. Try again" * (state.resumed and not state.linked)


def _hazards(scene: Scene, effects: Effects, protected: tuple[str, ...]) -> tuple[Hazard, ...]:
    if not effects.items:
        return ()
    setting = Setting(scene.locate("."), scene.project, scene.disk, protected)
    hazards = hazards_of(effects, setting)
    return hazards + hazards_of(effects, replace(setting, disk=scene.disk.moved)) if scene.disk.moved else hazards
