"""The secrets and personal data that a session has seen, by fingerprint."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import msgspec

from guardhook.content.masking import mask, mask_secrets, one_line
from guardhook.content.secrets import Secret
from guardhook.session.journal import Origin
from guardhook.session.state import STEP_BYTES, Session, step_of

if TYPE_CHECKING:
    from guardhook.content.fingerprints import Copy, Fingerprints

TABLE = "ledger"
_SECRETS, _PERSONAL = "secret fingerprints", "personal fingerprints"
_NONE: Sequence["Fingerprints | None"] = (None,)
_SHOWN_CHARACTERS = 200
# A secret that starts inside the part shown must be seen whole to be recognised.
_MASKED_BEYOND = 200


class Known(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: str
    name: str = ""
    services: tuple[str, ...] = ()  # keyed hashes of the places at which it may be presented
    origin: Origin = Origin.WORKSPACE
    source: str = ""  # the MCP server or place that handed it out
    personal: bool = False
    step: int = 0


class Ledger:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._table = session.record.table(TABLE)
        self._opened: dict[str, Fingerprints] = {}

    def _fingerprints(self, name: str) -> "Fingerprints":
        if name not in self._opened:
            from guardhook.content.fingerprints import Fingerprints  # only once the session has seen a secret

            self._opened[name] = Fingerprints(self._session.key, self._session.record.table(name))
        return self._opened[name]

    def _all(self, *, personal: bool = True) -> list["Fingerprints"]:
        names = self._session.state.fingerprint_tables
        return [self._fingerprints(name) for name in names if personal or not name.startswith(_PERSONAL)]

    def add(
        self, secrets: Sequence[Secret], origin: Origin, source: str, also_for: Iterable[str], personal: bool
    ) -> bool:
        """Returns whether any of them is new."""
        if not secrets:
            return False
        name = _PERSONAL if personal else _SECRETS
        session, fingerprints = self._session, self._fingerprints(name)
        by_ref = {fingerprints.ref(secret): secret for secret in secrets}
        before = self._table.get_many(by_ref)
        fingerprints.add_many([secret for ref, secret in by_ref.items() if ref not in before])
        if not personal:
            session.record.scrub(secret.value for ref, secret in by_ref.items() if ref not in before)
        if name not in session.state.fingerprint_tables:
            session.state.fingerprint_tables.append(name)
        rows = {}
        for ref, secret in by_ref.items():
            services = tuple(map(session.hash, (*secret.services, *also_for)))
            if ref not in before:
                known = Known(secret.kind, self.shown(secret.name, 60), services, origin, self.shown(source), personal)
                rows[ref] = session.row(msgspec.json.encode(known))
            elif origin is Origin.USER or (origin is Origin.WORKSPACE and not personal):
                known = _decoded(before[ref])
                services = tuple(dict.fromkeys((*known.services, *services)))
                known = msgspec.structs.replace(known, services=services, origin=origin if personal else known.origin)
                rows[ref] = before[ref][:STEP_BYTES] + msgspec.json.encode(known)
        named = {session.hash(f"name {by_ref[ref].name}"): row for ref, row in rows.items() if by_ref[ref].name}
        self._table.put_many(rows | named)
        return len(before) < len(by_ref)

    def named(self, name: str) -> Known | None:
        """The secret that was seen under this name, which a variable of that name is likely to hold."""
        row = self._table.get(self._session.hash(f"name {name}"))
        return _decoded(row) if row else None

    def add_samples(self, secrets: Iterable[Secret]) -> None:
        """Keys that were printed on a public page, and so are nobody's secret."""
        self._session.note(TABLE, (f"sample {secret.value}" for secret in secrets))

    def without_samples(self, secrets: list[Secret]) -> list[Secret]:
        if not secrets:
            return secrets
        samples = self._session.noted(TABLE, (f"sample {secret.value}" for secret in secrets))
        return [secret for secret in secrets if f"sample {secret.value}" not in samples]

    def copies_in(self, text: str, *, personal: bool = True) -> list[tuple["Copy", Known]]:
        copies = (
            [copy for fingerprints in self._all(personal=personal) for copy in fingerprints.find(text)] if text else []
        )
        rows = self._table.get_many({copy.ref for copy in copies}) if copies else {}
        return [(copy, _decoded(rows[copy.ref])) for copy in copies if copy.ref in rows]

    def shown(self, text: str, limit: int = _SHOWN_CHARACTERS, *, recipient: bool = False) -> str:
        """Fit for a message or the journal. Personal data is masked too, except as a `recipient`."""
        if not text:
            return text
        text = text[: limit + _MASKED_BEYOND]
        for fingerprints in self._all(personal=not recipient) or _NONE:
            text = (mask_secrets if recipient else mask)(text, fingerprints)
        return one_line(text, limit)

    def masked(self, text: str) -> str:
        """Whole, but for its secrets."""
        for fingerprints in self._all(personal=False) or _NONE:
            text = mask_secrets(text, fingerprints)
        return text.encode("utf-8", "replace").decode()


def _decoded(row: bytes) -> Known:
    return msgspec.structs.replace(msgspec.json.decode(row[STEP_BYTES:], type=Known), step=step_of(row))
