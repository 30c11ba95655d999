"""What a person has said yes to. An ask whose call then runs was approved; no text can approve anything."""

from collections.abc import Iterable

import msgspec

from guardhook.session.state import Session, step_of

_WAITING = "waiting"
_GIVEN = "approvals"
LASTING = "+"  # starts the key of an approval to publish to a vouched place


def await_answer(session: Session, call_id: str, approvals: list[str]) -> None:
    """Each is a key and a rule, as in `Finding.approval`."""
    session.put(_WAITING, call_id, msgspec.json.encode(approvals))


def take_waiting(session: Session, call_id: str) -> list[str]:
    stored = session.get(_WAITING, call_id)
    if stored is None:
        return []
    session.record.table(_WAITING).delete(session.hash(call_id))
    return msgspec.json.decode(stored, type=list[str])


def grant(session: Session, approvals: Iterable[str]) -> None:
    session.record.table(_GIVEN).put_many(dict.fromkeys(approvals, session.row()))


def approved_rules(session: Session, key: str) -> tuple[str, ...]:
    """The rules that a standing approval of this action answers."""
    state = session.state
    since = max(state.last_hostile, state.last_secret if key.startswith(LASTING) else state.last_outsider)
    rows = session.record.table(_GIVEN).items(key + " ")
    return tuple(name.partition(" ")[2] for name, row in rows if step_of(row) > since)
