"""An open session: its few running values, and keyed access to its tables."""

import hashlib
from collections.abc import Iterable

import msgspec

from guardhook.session.record import Record

STEP_BYTES = 4


class State(msgspec.Struct, omit_defaults=True):
    key_check: str = ""
    project: str = ""
    linked: bool = False  # whether all that came before the first stored event is accounted for
    resumed: bool = False
    gap: str = ""  # what was lost, if anything. Calls that could do harm ask from then on.
    last_outsider: int = 0
    last_hostile: int = 0
    last_secret: int = 0
    prompted: bool = False
    inherited_steps: int = 0  # of the sessions that it was forked from. The steps of requests count on from there.
    subject_step: int = 0  # of the last prompt that was more than an answer or an aside
    request_step: int = 0  # of the prompt that began the work in hand
    foreign: bool = False  # that prompt was not in English
    paused: list[str] = []  # acts that wait for the next go-ahead
    workflow: bool = False  # the work in hand began with a slash command
    go_ahead: bool = False  # this and the next two are of the latest prompt: see `content.wishes.Intent`
    hands_over: bool = False
    points_to: bool = False
    background_outsider: bool = False  # a call that is still running brings back outsider content
    fingerprint_tables: list[str] = []  # its own, and those that came from the sessions that it was forked from
    assigned: bool = False  # whether any call left a variable behind
    links: dict[str, str] = {}  # the links that it made, and their targets
    tasks: dict[str, msgspec.Raw] = {}  # every task profile that it has had


_STATE = msgspec.json.Decoder(State)


class Session:
    """Each row of a table starts with the step that wrote it. Keys that come from content are keyed hashes."""

    def __init__(self, record: Record, key: bytes) -> None:
        self.record = record
        self.key = key
        self._hasher = hashlib.blake2s(key=key, digest_size=8)
        self._stored = record.table("session").get("state")
        self.state = _STATE.decode(self._stored) if self._stored else State()
        check = self.hash("key check")
        if self.state.key_check not in ("", check):
            self.state.gap = "the fingerprint key was lost, so the secrets seen so far cannot be recognised"
        self.state.key_check = check
        self.state.gap = self.state.gap or record.gap

    @property
    def step(self) -> int:
        """Of the event in hand."""
        return self.record.summary.steps + 1

    def hash(self, text: str) -> str:
        hasher = self._hasher.copy()
        hasher.update(text.encode("utf-8", "surrogatepass"))
        return hasher.hexdigest()

    def row(self, payload: bytes = b"") -> bytes:
        return self.step.to_bytes(STEP_BYTES, "big") + payload

    def note(self, table: str, names: Iterable[str], *, again: bool = False) -> None:
        """Remember the step at which each name first came up or, with `again`, last did."""
        rows = dict.fromkeys(map(self.hash, names), self.row())
        (self.record.table(table).put_many if again else self.record.table(table).put_new)(rows)

    def noted(self, table: str, names: Iterable[str]) -> dict[str, int]:
        hashes = {self.hash(name): name for name in names}
        return {hashes[key]: step_of(row) for key, row in self.record.table(table).get_many(hashes).items()}

    def put(self, table: str, name: str, payload: bytes) -> None:
        self.record.table(table).put(self.hash(name), self.row(payload))

    def get(self, table: str, name: str) -> bytes | None:
        row = self.record.table(table).get(self.hash(name))
        return row and row[STEP_BYTES:]

    def save(self) -> None:
        encoded = msgspec.json.encode(self.state)
        if encoded != self._stored:
            self.record.table("session").put("state", encoded)
            self._stored = encoded


def step_of(row: bytes) -> int:
    return int.from_bytes(row[:STEP_BYTES], "big")
