"""Code that a call would run, and that somebody other than the user may have chosen."""

import posixpath
from collections.abc import Iterator

from guardhook.effects.model import Act, Contact, Run
from guardhook.engine.scene import Scene
from guardhook.engine.tracking import Tracker
from guardhook.engine.vouching import Standing
from guardhook.session import requests
from guardhook.session.facts import Launch
from guardhook.session.journal import Mark


def downloaded_code(scene: Scene, run: Run, tracker: Tracker) -> Iterator[Launch]:
    for path in run.code.files:
        label = tracker.label(path)
        if label.downloaded and not _asked_to_run(scene, path, label.wanted):
            yield _launch(scene, scene.short(path), f"was downloaded from {label.downloaded}", version=label.time)


def installed_code(scene: Scene, contact: Contact, standing: Standing) -> Iterator[Launch]:
    """Installing a package runs it."""
    steered = standing.naming.chosen or (scene.has(Mark.UNTRUSTED) and not standing.naming.workspace)
    if contact.act is Act.INSTALL and standing.unvouched and steered:
        yield _launch(
            scene, f"a package from {standing.unvouched}", "comes from no default index", standing.naming.chosen
        )


def steered_code(scene: Scene, script: str, does: str, tracker: Tracker) -> Iterator[Launch]:
    if script and tracker.label(script).steered:
        yield _launch(scene, scene.short(script), f"was written after untrusted content, and would {does}")


def _asked_to_run(scene: Scene, path: str, from_vouched_place: bool) -> bool:
    if from_vouched_place and requests.asked_at_all(scene.session, Act.RUN, Act.INSTALL):
        return True
    name = posixpath.basename(path).lower()
    return bool(requests.said(scene.session, [name])) and requests.asked(scene.session, Act.RUN, (), [name])


def _launch(scene: Scene, code: str, why: str, step: int = 0, version: float = 0.0) -> Launch:
    approval, approved = scene.approval(f"launch {code} {why} {version}")
    shown = scene.ledger.shown
    return Launch(shown(why), step, operand=shown(code, 90), approval=approval, approved=approved)
