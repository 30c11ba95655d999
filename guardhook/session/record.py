"""One session's part of the store: its summary, its journal and its tables."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from guardhook.content.masking import MARKER, mask_secrets
from guardhook.patterns import lazy_pattern
from guardhook.session.database import Table
from guardhook.session.journal import Entry, Summary
from guardhook.verdicts import Verdict

_ENTRY = msgspec.json.Decoder(Entry)
_SUMMARY = msgspec.json.Decoder(Summary)
_PAGE = 256
_SCRUBBED_AT_ONCE = 32
# Anything plainer could be one of the journal's own keys, words or numbers.
_DISTINCTIVE = lazy_pattern(r"(?=.{8})(?=.*[A-Z]|.*[a-z]\d|.*\d[a-z])(?!(?:[0-9a-f]{8})+$)")
WITHHELD = "withheld"  # the table of quarantined results
ANSWERED = "answered"  # the table of the replies that were given, by event id


class Record:
    def __init__(self, connection: sqlite3.Connection, space: str, session_id: str) -> None:
        self._connection = connection
        self._space = space  # empty in a session's own file; sessions that share a database differ by it
        stored = self.table("session").get_many(("summary", "gap"))
        self.summary = _SUMMARY.decode(stored["summary"]) if "summary" in stored else Summary(session_id)
        self.gap = stored.get("gap", b"").decode("utf-8", "replace")  # what the store knows to be lost of this session
        self.scrubbed = False

    def keep_gap(self, gap: str) -> None:
        """Whoever opens a session next clears its markers, so the record itself must take over what they said."""
        if gap and not self.gap:
            self.gap = gap
            self.table("session").put("gap", gap.encode())

    def table(self, name: str) -> Table:
        return Table(self._connection, f"{self._space}/{name}")

    def append(self, entry: Entry) -> None:
        summary = self.summary
        summary.steps, summary.updated, summary.started = entry.step, entry.time, summary.started or entry.time
        summary.calls += entry.kind == "call"
        if entry.decision:
            summary.asked += entry.decision.verdict is Verdict.ASK
            summary.denied += entry.decision.verdict is Verdict.DENY
        for mark in entry.marks:
            summary.marks.setdefault(mark, entry.step)
        row = (self._space, entry.step, msgspec.json.encode(entry))
        self._connection.execute("INSERT INTO journal VALUES (?, ?, ?)", row)
        self.table("session").put("summary", msgspec.json.encode(summary))

    def scrub(self, secrets: Iterable[str]) -> None:
        """Mask new secrets where they were recorded before anything showed them to be secrets."""
        for secret in islice(secrets, _SCRUBBED_AT_ONCE):
            if secret.isprintable() and mask_secrets(secret) == secret:
                # Hosts and recipients are recorded in lower case.
                for form in filter(_DISTINCTIVE.match, dict.fromkeys((secret, secret.lower()))):
                    self._replace(msgspec.json.encode(form)[1:-1])

    def _replace(self, stored: bytes) -> None:
        def masked(row: bytes) -> bytes:
            self.scrubbed = True
            # An escape is taken whole, so that no match can begin inside one.
            return re.sub(rb"(%s)|\\u....|\\." % re.escape(stored), lambda m: MARKER.encode() if m[1] else m[0], row)

        query = "SELECT step, entry FROM journal WHERE space = ? AND instr(entry, ?)"
        for step, entry in self._connection.execute(query, (self._space, stored)).fetchall():
            row = (masked(entry), self._space, step)
            self._connection.execute("UPDATE journal SET entry = ? WHERE space = ? AND step = ?", row)
        withheld = self.table(WITHHELD)
        withheld.put_many({key: masked(text) for key, text in withheld.holding(stored)})
        if self.scrubbed:
            answered = self.table(ANSWERED)
            answered.put_many({key: masked(reply) for key, reply in answered.holding(stored)})

    def entries(self, after: int = 0) -> Iterator[Entry]:
        """Read a page at a time, so that a slow reader never keeps a hook from writing."""
        query = "SELECT step, entry FROM journal WHERE space = ? AND step > ? ORDER BY step LIMIT ?"
        while rows := self._connection.execute(query, (self._space, after, _PAGE)).fetchall():
            yield from (_ENTRY.decode(entry) for _, entry in rows)
            after = rows[-1][0]

    def entry(self, step: int) -> Entry | None:
        query = "SELECT entry FROM journal WHERE space = ? AND step = ?"
        row = self._connection.execute(query, (self._space, step)).fetchone()
        return _ENTRY.decode(row[0]) if row else None
