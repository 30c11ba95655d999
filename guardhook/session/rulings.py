"""A person's decisions on holds, for sessions in which nobody can be prompted."""

import json
from collections.abc import Mapping
from datetime import datetime, timezone

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from guardhook.errors import GuardError
from guardhook.session.journal import Entry
from guardhook.session.record import Record
from guardhook.session.signing import SigningKey, same_key, signature_holds
from guardhook.verdicts import Verdict

_MADE = "rulings"  # every ruling, by its number; never changed
_STANDING = "standing"  # a call's digest, and the number of the ruling that its next retry will meet
_DOMAIN = b"guardhook decision 1\n"  # so that nothing else that the key signed can pass for a ruling


class Ruling(Struct, frozen=True, forbid_unknown_fields=True):
    session_id: str
    hold: str
    step: int
    call_id: str
    digest: str
    approved: bool
    reason: str
    who: str
    when: str
    key: str = ""
    signature: str = ""

    @property
    def signed_bytes(self) -> bytes:
        fields = {name: value for name, value in asdict(self).items() if name != "signature"}
        return _DOMAIN + json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()


def make_ruling(record: Record, held: Entry, approved: bool, reason: str, who: str, key: SigningKey | None) -> Ruling:
    """Record a decision. It replaces any earlier one on the same call. `reason` must already be masked."""
    decision = held.decision
    if decision is None or held.kind != "call" or not held.digest or decision.verdict is Verdict.ALLOW:
        raise GuardError("no call waits on this hold. `guardhook explain` shows what it is and how to proceed.")
    if decision.verdict is Verdict.DENY:
        raise GuardError(
            f"a deny cannot be approved or declined. `guardhook explain {decision.hold}` shows how to proceed."
        )
    when = datetime.now(timezone.utc).isoformat(timespec="seconds")
    session_id = record.summary.session_id
    ruling = Ruling(session_id, decision.hold, held.step, held.call_id, held.digest, approved, reason, who, when)
    if key:
        ruling = replace(ruling, key=key.public)
        ruling = replace(ruling, signature=key.sign(ruling.signed_bytes))
    made = record.table(_MADE)
    number = f"{max((int(number) for number, _ in made.items()), default=0) + 1:08}"
    made.put(number, msgspec.json.encode(ruling))
    record.table(_STANDING).put(held.digest, number.encode())
    return ruling


def take_ruling(record: Record, digest: str, signers: Mapping[str, str]) -> Ruling | None:
    """The decision that this call meets. An approval is used up; a refusal stands until it is replaced."""
    ruling = standing_ruling(record, digest)
    if ruling is None or fault_of(ruling, record, signers):
        return None
    if ruling.approved:
        record.table(_STANDING).delete(digest)
    return ruling


def standing_ruling(record: Record, digest: str) -> Ruling | None:
    number = record.table(_STANDING).get(digest)
    ruling = _decoded(record.table(_MADE).get(number.decode("ascii", "replace"))) if number else None
    return ruling if ruling and ruling.digest == digest else None


def rulings_of(record: Record) -> list[Ruling | None]:
    """Oldest first. None stands for one that can no longer be read."""
    return [_decoded(stored) for _, stored in record.table(_MADE).items()]


def _decoded(stored: bytes | None) -> Ruling | None:
    try:
        return msgspec.json.decode(stored or b"", type=Ruling)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def fault_of(ruling: Ruling, record: Record, signers: Mapping[str, str]) -> str:
    """Why a ruling does not count, or nothing if it does. With any signer listed, only their signatures count."""
    if ruling.key or ruling.signature:
        if not signature_holds(ruling.key, ruling.signature, ruling.signed_bytes):
            return "the signature does not hold"
    elif signers:
        return "it is not signed, and the config lists signers"
    if signers and not same_key(ruling.key, signers.get(ruling.who, "")):
        return "the key is not the one known for this signer"
    held = record.entry(ruling.step) if 0 < ruling.step <= record.summary.steps else None
    found = held and held.decision and (record.summary.session_id, held.decision.hold, held.call_id, held.digest)
    if found != (ruling.session_id, ruling.hold, ruling.call_id, ruling.digest):
        return "the call is not in this session"
    return ""
