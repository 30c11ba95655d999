"""One session of the report: a strip that shows all of it, and a timeline of the steps that matter.

In both, a line runs from each held call back to the content that armed it.
"""

from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from guardhook.cli.html.markup import Child, Html, tag
from guardhook.cli.rows import Source, event_name, finding_text, is_held, judged, rules_of, sources_of, verdict_word
from guardhook.cli.stored import short_id
from guardhook.cli.terminal import counted, local_time
from guardhook.session.journal import Entry, Mark, Summary

_STRIP_WIDTH, _STRIP_MARGIN, _BASELINE = 1000, 8, 70
_TELLING_FIRST = (Mark.HOSTILE, Mark.CONFIDENTIAL, Mark.SENSITIVE, Mark.UNTRUSTED, Mark.PRIVATE)


class Rail(Struct, frozen=True):
    """The line from one source down to the calls that it armed."""

    source: int
    holds: tuple[int, ...]
    lane: int
    kind: str


def rails_of(entries: list[Entry]) -> list[Rail]:
    """Rails that overlap get lanes of their own, and shorter ones lie nearer to the text, so that few cross."""
    by_step = {entry.step: entry for entry in entries}
    armed: dict[int, list[int]] = {}
    for entry in entries:
        for each in sources_of(entry, by_step.get) if is_held(entry.decision) else ():
            armed.setdefault(each.entry.step, []).append(entry.step)
    rails: list[Rail] = []
    for source, holds in sorted(armed.items(), key=lambda item: item[1][-1] - item[0]):
        taken = {rail.lane for rail in rails if rail.source <= holds[-1] and source <= rail.holds[-1]}
        lane = min(set(range(len(taken) + 1)) - taken)
        kind = next((mark.value for mark in _TELLING_FIRST if mark in by_step[source].marks), "other")
        rails.append(Rail(source, tuple(holds), lane, kind))
    return rails


def session_section(anchor: str, summary: Summary, entries: list[Entry], is_open: bool, replayed: bool) -> Html:
    rails = rails_of(entries)
    verdicts = [judged(entry.decision).value for entry in entries if entry.decision and is_held(entry.decision)]
    facts = [
        summary.agent,
        "replayed" if replayed else local_time(summary.started)[:-3],
        counted(summary.calls, "call"),
    ]
    head = tag(
        "summary",
        "",
        tag("code", "id", short_id(summary.session_id), title=summary.session_id),
        tag("span", "where", summary.cwd),
        tag("span", "quiet", " · ".join(filter(None, facts))),
        (
            tag("span", f"badge {kind}", f"{verdicts.count(kind)} {kind}")
            for kind in ("ask", "deny")
            if kind in verdicts
        ),
    )
    lanes = max((rail.lane + 1 for rail in rails), default=0)
    timeline = tag("div", "timeline", _rows(anchor, summary, entries, rails, replayed), style=f"--lanes:{lanes}")
    strip = _strip(anchor, summary, entries, rails)
    return tag("details", "card session", head, strip, timeline, id=anchor, open="" if is_open else None)


def _strip(anchor: str, summary: Summary, entries: list[Entry], rails: list[Rail]) -> Html:
    def x(step: int) -> float:
        return round(_STRIP_MARGIN + (_STRIP_WIDTH - 2 * _STRIP_MARGIN) * (step - 1) / max(summary.steps - 1, 1), 1)

    def arc(rail: Rail, hold: int) -> Html:
        start, end = x(rail.source), x(hold)
        top = _BASELINE - min(22 + (end - start) / 4, 84)
        return tag(
            "path", f"arc {rail.kind}", d=f"M{start} {_BASELINE}C{start} {top:.0f} {end} {top:.0f} {end} {_BASELINE}"
        )

    def dot(step: int, kind: str, radius: float, title: str) -> Html:
        circle = tag("circle", kind, tag("title", "", f"step {step}: {title}"), cx=x(step), cy=_BASELINE, r=radius)
        return tag("a", "", circle, href=f"#{anchor}-{step}")

    ticks = "".join(f"M{x(entry.step)} {_BASELINE - 4}v8" for entry in entries if entry.kind == "call")
    bands = [
        tag(
            "path",
            f"band {mark.value}",
            tag("title", "", f"{mark.value} from step {step}"),
            d=f"M{x(step)} {y}H{x(summary.steps)}",
        )
        for y, (mark, step) in zip(range(_BASELINE + 13, 999, 6), summary.marks.items(), strict=False)
    ]
    above = _BASELINE if rails else 12
    return tag(
        "svg",
        "strip",
        tag("path", "ticks", d=ticks),
        bands,
        (arc(rail, hold) for rail in rails for hold in rail.holds),
        (dot(rail.source, rail.kind, 3.5, "armed a hold") for rail in rails),
        (
            dot(entry.step, judged(entry.decision).value, 5.5, entry.summary)
            for entry in entries
            if entry.decision and is_held(entry.decision)
        ),
        viewBox=f"0 {_BASELINE - above} {_STRIP_WIDTH} {above + 13 + 6 * len(bands)}",
        aria_label="Every call in order, with arcs from each hold back to what armed it",
    )


def _rows(anchor: str, summary: Summary, entries: list[Entry], rails: list[Rail], replayed: bool) -> Iterator[Html]:
    by_step = {entry.step: entry for entry in entries}
    notable = {rail.source for rail in rails}
    # A fetch is marked at its call and again at its result. One row is enough.
    shown_calls = {by_step[step].call_id for step in notable} - {""}
    notable |= {step for step in summary.marks.values() if step in by_step and by_step[step].call_id not in shown_calls}
    notable |= {entry.step for entry in entries if is_held(entry.decision)}
    shown = (entry for entry in entries if entry.step in notable or entry.kind == "call")
    for is_notable, group in groupby(shown, lambda entry: entry.step in notable):
        run = list(group)
        if is_notable:
            yield from (_notable_row(anchor, entry, sources_of(entry, by_step.get), rails, replayed) for entry in run)
        else:
            yield _passed_row(run, rails)


def _notable_row(anchor: str, entry: Entry, sources: list[Source], rails: list[Rail], replayed: bool) -> Html:
    decision = entry.decision
    held = decision is not None and is_held(decision)
    kind = judged(decision).value if decision and held else ""
    word = verdict_word(decision) if decision else "read"
    lines = [tag("p", "", tag("b", f"mark {mark.value}", mark.value), " ", why) for mark, why in entry.marks.items()]
    for finding in decision.findings if decision else ():
        rule = tag("code", f"rule {finding.action.value}", finding.rule)
        lines.append(tag("p", "", rule, " ", finding_text(finding)))
    back: list[Child] = [
        (tag("a", "", f"↑ step {each.entry.step}", href=f"#{anchor}-{each.entry.step}"), " ", "; ".join(each.why))
        for each in sources
        if held
    ]
    if decision and decision.hold and not replayed:
        back.append(tag("code", "", f"hold {decision.hold}"))
    lines.append(tag("p", "back quiet", (tag("span", "", each) for each in back)))
    return tag(
        "div",
        f"row {kind}",
        _rail_pieces(entry.step, rails),
        tag("span", "step quiet", str(entry.step), title=local_time(entry.time)),
        tag("span", f"badge {kind or 'plain'}", word),
        tag("div", "what", tag("p", "", _event(entry)), lines),
        id=f"{anchor}-{entry.step}",
    )


def _passed_row(run: list[Entry], rails: list[Rail]) -> Html:
    items = (tag("li", "", _event(entry), value=entry.step) for entry in run)
    folded = tag(
        "details", "what", tag("summary", "quiet", f"{counted(len(run), 'call')} allowed"), tag("ol", "", items)
    )
    return tag("div", "row passed", _rail_pieces(run[0].step, rails), folded)


def _event(entry: Entry) -> list[Html | str]:
    parts = [tag("b", "", event_name(entry)), " ", tag("code", "", entry.summary)]
    logged = rules_of(entry.decision) if entry.decision and not is_held(entry.decision) else []
    notes = ["subagent"] * bool(entry.subagent) + [f"logged {rule}" for rule in logged]
    return [*parts, " ", tag("span", "quiet", " · ".join(notes))] if notes else parts


def _rail_pieces(step: int, rails: list[Rail]) -> Html:
    """Each row draws its own piece of every rail, so that the lines hold when a row wraps or unfolds."""
    pieces = []
    for rail in rails:
        if not rail.source <= step <= rail.holds[-1]:
            continue
        if step == rail.source:
            shapes = ["from"]
        else:
            shapes = ["to"] * (step in rail.holds) + ["through"] * (step < rail.holds[-1])
        pieces += [tag("i", f"{shape} {rail.kind}", style=f"--lane:{rail.lane}") for shape in shapes]
    return tag("span", "rails", pieces)
