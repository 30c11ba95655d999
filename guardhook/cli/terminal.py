"""Output for people. A string is never read as markup, and `plain` keeps an event's text from acting on a terminal."""

from datetime import datetime

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from guardhook.content.masking import one_line

WIDEST = 120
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


def progress_bar() -> Progress:
    """On stderr, and gone once the work is done."""
    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
    return Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False)


def plain(text: str, style: str = "", limit: int = 2000) -> Text:
    """Text from an event, a file or a path, on one line, with its control characters made visible."""
    return Text(one_line(text, limit), style)


def grid(*rows: tuple[RenderableType, ...], indent: int = 2) -> RenderableType:
    """Aligned columns with no border. Only the last one wraps."""
    table = Table.grid(padding=(0, 2))
    for _ in range(max(map(len, rows), default=1) - 1):
        table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return Padding(table, (0, 0, 0, indent), expand=False)


def print_row(out: Console, *parts: Text | str | tuple[str, str]) -> None:
    """One line of a listing: cut to the width of a terminal, and whole when piped, so that `grep` sees all of it."""
    line = Text.assemble(*parts)
    line.rstrip()
    if out.is_terminal:
        line.truncate(out.width, overflow="ellipsis")
    out.print(line, soft_wrap=True)


def local_time(time: float) -> str:
    return datetime.fromtimestamp(time).strftime("%Y-%m-%d %H:%M:%S")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
