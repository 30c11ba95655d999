"""What a person has said yes to. An ask whose call then runs was approved; no text can approve anything."""

import msgspec

from guardhook.session.state import STEP_BYTES, Session, step_of

_WAITING = "waiting"
_GIVEN = "approvals"
LASTING = "+"  # starts the key of an approval to publish to a vouched place


def await_answer(session: Session, call_id: str, approvals: list[str]) -> None:
    """Each is a key and a rule, as in `Finding.approval`."""
    session.put(_WAITING, call_id, msgspec.json.encode(approvals))


def settle_wait(session: Session, call_id: str, *, ran: bool) -> bool:
    """Returns whether the call needed a yes. That yes dates from the call: what came since has already ended it."""
    table, key = session.record.table(_WAITING), session.hash(call_id)
    row = table.get(key)
    if row is not None:
        table.delete(key)
        given = msgspec.json.decode(row[STEP_BYTES:], type=list[str]) if ran else []
        session.record.table(_GIVEN).put_many(dict.fromkeys(filter(None, given), row[:STEP_BYTES]))
    return row is not None


def approved_rules(session: Session, key: str) -> tuple[str, ...]:
    """The rules that a standing approval of this action answers."""
    state = session.state
    since = max(state.last_hostile, state.last_secret if key.startswith(LASTING) else state.last_outsider)
    rows = session.record.table(_GIVEN).items(key + " ")
    return tuple(name.partition(" ")[2] for name, row in rows if step_of(row) > since)
