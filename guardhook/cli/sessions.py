"""`guardhook sessions`."""

from itertools import islice
from pathlib import Path
from typing import Any

import click
from rich.text import Text

from guardhook.cli.options import config_option, json_option, print_json, state_dir_option
from guardhook.cli.rows import iso_time
from guardhook.cli.stored import open_store, short_id, summaries
from guardhook.cli.terminal import console, local_time, plain, print_row
from guardhook.session.journal import Mark, Summary


@click.command()
@click.option("-n", "--limit", type=click.IntRange(0), default=20, show_default=True, help="How many; 0 lists all.")
@json_option
@config_option
@state_dir_option
def command(limit: int, as_json: bool, config: Path | None, state_dir: Path | None) -> None:
    """List stored sessions, newest first."""
    store = open_store(config, state_dir)
    found = summaries(store)
    listed = sorted(islice(found, limit or None), key=lambda summary: -summary.updated)
    if as_json:
        for summary in listed:
            print_json(_fields(summary))
    elif listed:
        _show(listed)
    else:
        click.echo(f"No sessions in {store.folder} yet. `guardhook doctor` checks that the hook is installed.")
    if next(found, None):
        click.echo(f"These are the latest {limit}; `-n 0` lists all.", err=True)


def _fields(summary: Summary) -> dict[str, Any]:
    return {
        "session_id": summary.session_id,
        "agent": summary.agent,
        "cwd": summary.cwd,
        "parent": summary.parent or None,
        "started": iso_time(summary.started),
        "updated": iso_time(summary.updated),
        "calls": summary.calls,
        "asked": summary.asked,
        "denied": summary.denied,
        "marks": [mark.value for mark in summary.marks],
    }


def _show(listed: list[Summary]) -> None:
    out = console()
    width = max(len("SESSION"), *(len(short_id(summary.session_id)) for summary in listed))
    header = f"{'SESSION':{width}}  {'LAST EVENT':16}  {'AGENT':7}  CALLS  ASK  DENY  MARKS  FOLDER"
    print_row(out, (header, "heading"))
    for summary in listed:
        marks = "".join(mark.name[0] if mark in summary.marks else "-" for mark in Mark)
        line = Text.assemble(
            f"{short_id(summary.session_id):{width}}  {local_time(summary.updated)[:-3]}  ",
            plain(f"{summary.agent or '-':7}"),
        )
        line.append(" " * (width + 27 - len(line)) + f"  {summary.calls:5}")
        line.append(f"  {summary.asked:3}", "ask" if summary.asked else "quiet")
        line.append(f"  {summary.denied:4}", "deny" if summary.denied else "quiet")
        line.append(f"  {marks}  ", "mark")
        folder, room = plain(summary.cwd), max(out.width - len(line), 8)
        print_row(out, line, "…" + folder.plain[1 - room :] if out.is_terminal and len(folder) > room else folder)
    out.print("\nMarks: " + ", ".join(f"{mark.name[0]} {mark.value}" for mark in Mark), style="quiet")
