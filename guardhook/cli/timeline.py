"""Sessions as people read them: what armed each one, what was held, and totals by rule."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import replace
from rich.text import Text

from guardhook.cli.rows import event_name, finding_text, is_held, judged, rules_of, sources_of, verdict_word
from guardhook.cli.stored import short_id
from guardhook.cli.terminal import Grid, Row, console, counted, grid, local_time, plain
from guardhook.session.journal import Entry, Mark, Summary
from guardhook.verdicts import Decision, Finding, Verdict

Step = tuple[Entry, Decision | None]


def what_happened(entry: Entry, limit: int = 2000) -> Text:
    name = plain(event_name(entry), "heading")
    return Text.assemble(name, " ", plain(entry.summary, limit=limit), (" (subagent)" * bool(entry.subagent), "quiet"))


def verdict_label(decision: Decision) -> Text:
    return Text(verdict_word(decision), judged(decision).value)


def _finding_line(finding: Finding) -> Text:
    return Text.assemble((finding.rule, finding.action.value), "  ", plain(finding_text(finding)))


def findings_grid(decision: Decision) -> Grid:
    return grid(*((Text(each.rule, each.action.value), plain(finding_text(each))) for each in decision.findings))


class Timelines:
    def __init__(self, everything: bool = False) -> None:
        self._out = console()
        self._everything = everything
        self._counts: Counter[str] = Counter()
        self._rules: Counter[tuple[str, str]] = Counter()

    def show(self, summary: Summary, steps: Iterable[Step], only_if_held: bool = False, stored: bool = True) -> None:
        """Each step is an entry and the decision to show for it, which may differ from the one that it holds."""
        steps = list(steps)
        self._count(steps)
        held = any(is_held(decision) for _, decision in steps)
        if only_if_held and not held and not self._everything:
            self._counts["hidden"] += 1
            return
        title = Text.assemble(("Session ", "heading"), (short_id(summary.session_id), "heading"), "  ")
        title += plain(summary.cwd, "quiet")
        if stored and summary.started:
            title.append(f"  {local_time(summary.started)[:-3]}", "quiet")
        self._out.print(title)
        rows = list(self._rows(steps, stored))
        self._out.print(grid(*rows, hang=2) if rows else Text("  Nothing armed it and nothing was held.", "quiet"))
        self._out.print()

    def _count(self, steps: list[Step]) -> None:
        self._counts["sessions"] += 1
        for entry, decision in steps:
            if decision:
                self._counts["calls"] += entry.kind == "call"
                self._counts[judged(decision).value if entry.kind == "call" else "other"] += 1
                self._counts["unenforced"] += is_held(decision) and decision.verdict is Verdict.ALLOW
                self._counts["changed"] += _changed(entry, decision)
                self._rules.update({(finding.rule, finding.action.value) for finding in decision.findings})

    def _rows(self, steps: list[Step], stored: bool) -> Iterator[Row]:
        cited = _cited(steps)
        seen: set[Mark] = set()
        last_call = ""
        for entry, decision in steps:
            step = Text(str(entry.step), "quiet", justify="right")
            follows_its_call = entry.kind == "result" and decision is None and entry.call_id == last_call
            again = entry.step in cited and not follows_its_call
            marks = {mark: why for mark, why in entry.marks.items() if mark not in seen or again}
            seen.update(marks)
            details = [
                *_details(entry, decision, marks, stored),
                *(plain(why, "mark") for why in cited.get(entry.step, ())),
            ]
            if not details and not (self._everything and entry.kind == "call"):
                continue
            if not follows_its_call:
                label = verdict_label(decision) if decision else Text("read" * (entry.kind == "result"), "quiet")
                yield step, label, what_happened(entry, 200)
                last_call = entry.call_id
            yield from ((step if follows_its_call and not at else "", "", line) for at, line in enumerate(details))

    def show_totals(self, compared: bool = False) -> None:
        counts, out = self._counts, self._out
        share = f" ({(counts['ask'] + counts['deny']) / counts['calls']:.2%} held)" if counts["calls"] else ""
        whole = f"{counted(counts['calls'], 'call')} in {counted(counts['sessions'], 'session')}"
        out.print(f"{whole}: {counts['ask']:,} asked, {counts['deny']:,} denied{share}", style="heading")
        rows = [
            (Text(f"{number:,}", justify="right"), Text(action, action), rule)
            for (rule, action), number in sorted(self._rules.items(), key=lambda item: (-item[1], item[0]))
        ]
        if rows:
            out.print(grid(*rows))
        if counts["unenforced"]:
            out.print("The policy only observes, so none of these would be enforced.")
        if compared:
            out.print(f"{counted(counts['changed'], 'decision')} would change from what was decided live.")
            out.print("To try changes to places, tools, tasks or paths, replay the transcript instead.", style="quiet")
        if counts["hidden"]:
            out.print(f"Not shown: {counted(counts['hidden'], 'session')} with nothing held (--all).", style="quiet")


def _cited(steps: list[Step]) -> dict[int, dict[str, None]]:
    """The steps that some decision rests on, with what each contributed beyond its marks."""
    entries = {entry.step: entry for entry, _ in steps}
    cited: dict[int, dict[str, None]] = {}
    for entry, decision in steps:
        for source in sources_of(replace(entry, decision=decision), entries.get):
            beyond = (why for why in source.why if why not in source.entry.marks.values())
            cited.setdefault(source.entry.step, {}).update(dict.fromkeys(beyond))
    return cited


def _changed(entry: Entry, decision: Decision) -> bool:
    return entry.decision is not None and judged(entry.decision) is not judged(decision)


def _details(entry: Entry, decision: Decision | None, marks: dict[Mark, str], stored: bool) -> Iterator[Text]:
    for mark, why in marks.items():
        yield Text.assemble((mark.value, "mark"), "  ", plain(why))
    if decision is None:
        return
    yield from map(_finding_line, decision.findings)
    live = entry.decision or decision
    if _changed(entry, decision):
        rules = f" ({', '.join(rules_of(live))})" if live.findings else ""
        yield Text.assemble(("changed:", "warning"), " was ", verdict_label(live), rules)
    if stored and live.hold:
        yield Text(f"hold {live.hold}", "quiet")
