"""`guardhook report`."""

import os
import sys
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import click

from guardhook.cli.html.page import Page
from guardhook.cli.options import config_option, since_option, state_dir_option
from guardhook.cli.playback import playback
from guardhook.cli.sources import events_in, sort_out
from guardhook.cli.stored import open_store, skipping_damage
from guardhook.cli.terminal import counted
from guardhook.policy.config import load_policy
from guardhook.session.store import Store


@click.command()
@click.argument("sources", nargs=-1, type=click.Path(), metavar="[SESSION|FILE|FOLDER]...")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    default="guardhook-report.html",
    show_default=True,
    help="An .html file, or - for stdout.",
)
@click.option(
    "-n", "--limit", type=click.IntRange(0), default=100, show_default=True, help="Stored sessions; 0 is all."
)
@since_option
@config_option
@state_dir_option
def command(
    sources: tuple[str, ...], output: str, limit: int, since: float | None, config: Path | None, state_dir: Path | None
) -> None:
    """Write one HTML file of holds and session timelines.

    It covers the latest stored sessions, or those that you name. Recordings are replayed, as `guardhook replay` does.
    """
    # An agent may run this command, so it must not be a way to overwrite a config or a settings file.
    if output != "-" and not os.path.realpath(output).lower().endswith((".html", ".htm")):
        raise click.BadParameter("the name must end in .html, after following links.", param_hint="--output")
    store = open_store(config, state_dir)
    files, stored = sort_out(sources, store)
    recent = iter(()) if sources else store.recent()
    page = Page()
    _add(page, store, [*stored, *islice(recent, limit or None)], since)
    if files:
        with playback(load_policy(config, None, os.environ), config, store.folder) as played:
            _add(page, played.store, played.handle_all(events_in(files, progress=True)), since, replayed=True)
    document = page.render().encode()
    if output == "-":
        sys.stdout.buffer.write(document)
    else:
        with open(output, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(document)
        click.echo(f"Wrote {output}: {counted(len(page.sessions), 'session')}, {counted(page.held, 'hold')}.")
    if since is None and next(recent, None):
        click.echo(f"These are the latest {limit} sessions; `-n 0` covers all.", err=True)


def _add(page: Page, store: Store, names: Iterable[str], since: float | None, replayed: bool = False) -> None:
    for name in names:
        with skipping_damage(), store.view(name) as record:
            if since is None or record.summary.updated >= since:
                page.add(record.summary, list(record.entries()), replayed)
