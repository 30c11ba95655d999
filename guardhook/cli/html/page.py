"""The whole report: totals, holds by rule and by day, then the sessions."""

import time
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from guardhook.cli.html.markup import Html, tag
from guardhook.cli.html.session import session_section
from guardhook.cli.rows import is_held, judged
from guardhook.cli.terminal import counted, local_time
from guardhook.policy.registry import all_rules
from guardhook.session.journal import Entry, Summary
from guardhook.verdicts import Action

_HELD = ("ask", "deny")
_FEWEST_DAYS, _MOST_DAYS = 14, 60
_OPEN_SESSIONS = 3
_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>guardhook report</title>
"""


class Page:
    def __init__(self) -> None:
        self.sessions: list[Html] = []
        self._calls = 0
        self._opened = 0
        self._by_rule: dict[str, Counter[str]] = {}
        self._by_day: dict[date, Counter[str]] = {}

    @property
    def held(self) -> int:
        return sum(day.total() for day in self._by_day.values())

    def add(self, summary: Summary, entries: list[Entry], replayed: bool) -> None:
        self._calls += summary.calls
        before = self.held
        for entry in entries:
            day = self._by_day.setdefault(date.fromtimestamp(entry.time), Counter())
            if entry.decision and is_held(entry.decision):
                day[judged(entry.decision).value] += 1
                for rule, action in {(finding.rule, finding.action) for finding in entry.decision.findings}:
                    if action in (Action.ASK, Action.DENY):
                        self._by_rule.setdefault(rule, Counter())[action.value] += 1
        is_open = not self.sessions or (self.held > before and self._opened < _OPEN_SESSIONS)
        self._opened += is_open
        self.sessions.append(session_section(f"s{len(self.sessions)}", summary, entries, is_open, replayed))

    def render(self) -> str:
        charts = [
            tag("section", "card", tag("h2", "", "Holds by rule"), self._rule_chart()),
            tag("section", "card", tag("h2", "", "Holds by day"), self._day_chart()),
        ]
        body = tag(
            "main",
            "",
            tag(
                "header",
                "",
                tag("h1", "", "guardhook report"),
                tag("p", "quiet", f"Made {local_time(time.time())[:-3]}"),
            ),
            tag("div", "tiles", self._tiles()),
            tag("div", "charts", charts),
            tag("div", "sessions-head", tag("h2", "", "Sessions"), _legend()),
            self.sessions or tag("p", "quiet", "No sessions yet."),
        )
        style = Path(__file__).with_name("style.css").read_text("utf-8")
        return f"{_HEAD}<style>\n{style}</style></head>\n<body>{body}</body></html>\n"

    def _tiles(self) -> Iterator[Html]:
        totals = sum(self._by_day.values(), Counter[str]())
        for kind, number, label in (
            ("", f"{len(self.sessions):,}", "sessions"),
            ("", f"{self._calls:,}", "calls"),
            ("ask" * bool(totals["ask"]), f"{totals['ask']:,}", "asked"),
            ("deny" * bool(totals["deny"]), f"{totals['deny']:,}", "denied"),
            ("", f"{self.held / max(self._calls, 1):.1%}", "held"),
        ):
            yield tag("div", f"card tile {kind}", tag("b", "", number), tag("span", "quiet", label))

    def _rule_chart(self) -> Html:
        if not self._by_rule:
            return tag("p", "quiet", "Nothing was held.")
        ranked = sorted(self._by_rule.items(), key=lambda item: (-item[1].total(), item[0]))
        most = ranked[0][1].total()
        return tag(
            "div",
            "by-rule",
            (
                (
                    tag("code", "", rule, title=known.fires if (known := all_rules().get(rule)) else None),
                    tag("span", "bar", _segments(counts, most, "width")),
                    tag("span", "number", f"{counts.total():,}"),
                )
                for rule, counts in ranked
            ),
        )

    def _day_chart(self) -> Html:
        if not self.held:
            return tag("p", "quiet", "Nothing was held.")
        last = max(self._by_day)
        span = max((last - min(self._by_day)).days + 1, _FEWEST_DAYS)
        days = [last - timedelta(back) for back in reversed(range(span))]
        if span > _MOST_DAYS:
            days = sorted(day for day, counts in self._by_day.items() if counts)
        most = max(counts.total() for counts in self._by_day.values())
        columns = []
        for day in days:
            counts = self._by_day.get(day, Counter())
            labelled = counts and (len(days) <= 31 or counts.total() == most)
            number = tag("span", "number", str(counts.total())) if labelled else None
            title = f"{day}: {counted(counts.total(), 'hold')}"
            columns.append(tag("div", "day", _segments(counts, most, "height"), number, title=title))
        middle = "only days with holds" if span > _MOST_DAYS else ""
        axis = tag("div", "axis quiet", (tag("span", "", str(label)) for label in (days[0], middle, days[-1])))
        return tag("div", "days", tag("div", "by-day", columns), axis)


def _segments(counts: Counter[str], most: int, side: str) -> list[Html]:
    return [
        tag("i", verdict, style=f"{side}:{counts[verdict] / most:.1%}", title=f"{counts[verdict]:,} {verdict}")
        for verdict in _HELD
        if counts[verdict]
    ]


def _legend() -> Html:
    kinds = (*_HELD, "untrusted", "hostile", "sensitive", "private", "confidential", "other")
    return tag("div", "legend quiet", (tag("span", kind, tag("i"), kind) for kind in kinds))
