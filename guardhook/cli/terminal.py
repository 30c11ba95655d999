"""Output for people. A string is never read as markup, and `plain` keeps an event's text from acting on a terminal."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import zip_longest
from pathlib import Path

from rich.console import Console, ConsoleOptions
from rich.text import Text
from rich.theme import Theme

from guardhook.content.masking import one_line

Row = tuple[Text | str, ...]

WIDEST, _NARROWEST = 120, 20
THEME = Theme(
    {
        "allow": "green",
        "log": "cyan",
        "ask": "bold yellow",
        "deny": "bold red",
        "good": "green",
        "warning": "yellow",
        "problem": "bold red",
        "mark": "magenta",
        "heading": "bold",
        "command": "cyan",
        "quiet": "dim",
    }
)


def console(*, stderr: bool = False) -> Console:
    """Colour only on a terminal and without NO_COLOR."""
    made = Console(stderr=stderr, theme=THEME, markup=False, emoji=False, highlight=False)
    made.width = min(made.width, WIDEST)
    return made


def plain(text: str, style: str = "", limit: int = 2000) -> Text:
    """Text from an event, a file or a path, on one line, with its control characters made visible."""
    return Text(one_line(text, limit), style)


class Grid:
    """Aligned columns with no border. Only the last one wraps, and no line ends in padding."""

    def __init__(self, rows: Sequence[Row], indent: int, hang: int) -> None:
        self._rows = [[Text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
        self._indent, self._hang = indent, hang

    def __rich_console__(self, out: Console, options: ConsoleOptions) -> Iterator[Text]:
        columns = zip_longest(*(cells[:-1] for cells in self._rows), fillvalue=Text())
        widths = [max(cell.cell_len for cell in column) for column in columns]
        for *leading, last in self._rows:
            start = Text(" " * self._indent)
            for cell, width in zip(leading, widths, strict=False):
                gap = " " * (width - cell.cell_len)
                start += Text.assemble(gap, cell, "  ") if cell.justify == "right" else Text.assemble(cell, gap, "  ")
            room = max(options.max_width - start.cell_len, _NARROWEST)
            parts = [last] if last.cell_len <= room else last.wrap(out, room - self._hang, overflow="fold")
            further = Text(" " * (start.cell_len + self._hang))
            for number, part in enumerate(parts):
                line = (further if number else start) + part
                line.rstrip()
                yield line


def grid(*rows: Row, indent: int = 2, hang: int = 0) -> Grid:
    """`hang` sets wrapped lines in, for where they could be taken for rows of their own."""
    return Grid(rows, indent, hang)


def print_row(out: Console, *parts: Text | str | tuple[str, str]) -> None:
    """One line of a listing: cut to the width of a terminal, and whole when piped, so that `grep` sees all of it."""
    line = Text.assemble(*parts)
    line.rstrip()
    if out.is_terminal:
        line.truncate(out.width, overflow="ellipsis")
    out.print(line, soft_wrap=True)


def tilde(path: Path) -> str:
    return str("~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path)


def local_time(time: float) -> str:
    return datetime.fromtimestamp(time).strftime("%Y-%m-%d %H:%M:%S")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
