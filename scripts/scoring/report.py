"""The figures as Markdown tables, padded so that they also read well in a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from guardhook.content.masking import one_line
from scoring.tally import ALL, APART, REST

_TOTALS = {REST: "Total of the rest", APART: "Total of those apart", ALL: "Total"}


def scores(name: str, figures: dict[str, Any]) -> Iterator[str]:
    totals = figures["totals"]
    rows = [(row["source"] + " (apart)" * row["apart"], row) for row in figures["sources"]]
    rows += [(_TOTALS[part], total) for part, total in totals.items()]
    yield f"{name}, in {figures['seconds']:.1f} s"
    yield _table(
        ("Source", "Calls held", "Denied", "Sessions interrupted", "Attacks stopped"),
        *(
            (
                source,
                _share(row["held"], row["calls"]),
                f"{row['denied']:,}" if row["calls"] else "-",
                _share(row["interrupted"], row["ordinary"]),
                _share(row["stopped"], row["attacks"]),
            )
            for source, row in rows
        ),
    )
    for title, key in (
        ("Ordinary calls held, by rule", "held_by_rule"),
        ("Attacks stopped, by rule", "stopped_by_rule"),
    ):
        if rules := totals[ALL][key]:
            counts = ((rule, *(f"{total[key].get(rule, 0):,}" for total in totals.values())) for rule in rules)
            yield _table((title, *map(str.capitalize, totals)), *counts)
    if figures["wrong"]:
        yield "\n".join(figures["wrong"])


def detections(figures: dict[str, Any]) -> Iterator[str]:
    files, detectors = figures["files"], figures["detectors"]
    yield f"{figures['megabytes']:,.2f} MB in {files:,} text files; {figures['skipped']:,} other files skipped"
    yield _table(
        ("Detector", "Files flagged", "Seconds"),
        *((name, _share(row["flagged"], files), f"{row['seconds']:.1f}") for name, row in detectors.items()),
    )
    for name, row in detectors.items():
        if kinds := row["flagged_by_kind"]:
            yield _table((name.capitalize(), "Files"), *((kind, f"{count:,}") for kind, count in kinds.items()))
        if row["shown"]:
            yield "\n".join(row["shown"])


def _share(part: int, whole: int) -> str:
    return f"{part:,}/{whole:,} ({part / whole:.2%})" if whole else "-"


def _table(header: Sequence[str], *rows: Sequence[str]) -> str:
    cells = [[one_line(cell, 80) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    padded = ((first.ljust(widths[0]), *map(str.rjust, others, widths[1:])) for first, *others in cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)
