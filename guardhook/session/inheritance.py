"""Giving a forked session all that its parent was exposed to. Approvals stay behind."""

from guardhook.session import classified, dictation, ledger, provenance, requests, surroundings, wording
from guardhook.session.journal import Mark
from guardhook.session.state import STEP_BYTES, Session

_TABLES = (
    classified.TABLE,
    dictation.TABLE,
    ledger.TABLE,
    provenance.TABLE,
    surroundings.TABLE,
    wording.LOCAL,
    wording.PUBLIC,
)
_KEYED_BY_STEP = (dictation.TABLE, wording.LOCAL, wording.PUBLIC)


def inherit(session: Session, parent: Session) -> dict[Mark, str]:
    """The rows take the step in hand, since the parent's steps mean nothing in this journal."""
    for table in _TABLES:
        suffix = " inherited" if table in _KEYED_BY_STEP else ""
        rows = {key + suffix: session.row(row[STEP_BYTES:]) for key, row in parent.record.table(table).items()}
        session.record.table(table).put_new(rows)
    requests.inherit_requests(session, parent)
    state = session.state
    for name in parent.state.fingerprint_tables:
        state.fingerprint_tables.append(name + " inherited")
        session.record.table(name + " inherited").put_many(dict(parent.record.table(name).items()))
    state.gap = state.gap or parent.state.gap
    state.background_outsider |= parent.state.background_outsider
    state.assigned |= parent.state.assigned
    state.links = parent.state.links | state.links
    state.tasks = parent.state.tasks | state.tasks
    session.record.summary.parent = parent.record.summary.session_id
    return {mark: f"was {mark.value}" for mark in parent.record.summary.marks}
