"""`guardhook release`."""

import sys
from pathlib import Path

import click

from guardhook.cli.options import config_option, state_dir_option
from guardhook.cli.stored import complete_hold, find_hold, held_entry, open_store
from guardhook.cli.terminal import console, plain, print_row
from guardhook.cli.timeline import what_happened
from guardhook.engine.quarantine import release


@click.command()
@click.argument("hold", shell_complete=complete_hold)
@config_option
@state_dir_option
def command(hold: str, config: Path | None, state_dir: Path | None) -> None:
    """Show a quarantined result, and let the next read of it through."""
    store = open_store(config, state_dir)
    found = find_hold(store, hold)
    with store.open(found.session_id) as record:
        entry = held_entry(record, found)
        text = release(record, found.id)
    out = console()
    out.print("Withheld from the agent:", what_happened(entry))
    # Every line carries the bar, however it wraps, so that none of them can pass for guardhook's own words.
    for line in text.expandtabs().splitlines():
        for part in plain(line, limit=sys.maxsize).wrap(out, out.width - 2):
            print_row(out, ("| ", "quiet"), part)
    out.print(f"Released {found.id}.\nThe agent's next read of this goes through; it still counts as untrusted.")
