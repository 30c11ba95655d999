"""`guardhook replay`. With `--json` nothing here loads rich."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click
from msgspec.structs import replace

from guardhook.cli.options import config_option, json_option, preset_option, print_json, state_dir_option
from guardhook.cli.playback import Playback, playback
from guardhook.cli.rows import call_fields, judged
from guardhook.cli.sources import events_in, sort_out
from guardhook.cli.stored import open_store
from guardhook.engine.rejudge import rejudge
from guardhook.events import Call, Event
from guardhook.policy.config import load_policy
from guardhook.session.journal import Entry
from guardhook.session.record import Record
from guardhook.verdicts import Decision

_FEW_SESSIONS = 10


@click.command()
@click.argument("sources", nargs=-1, required=True, type=click.Path(), metavar="(FILE|FOLDER|SESSION)...")
@click.option("--all", "everything", is_flag=True, help="Show every call of every session.")
@preset_option
@json_option
@config_option
@state_dir_option
def command(
    sources: tuple[str, ...],
    everything: bool,
    preset: str | None,
    as_json: bool,
    config: Path | None,
    state_dir: Path | None,
) -> None:
    """Show what guardhook would do in recorded sessions.

    Give files of hook events, an agent's transcripts, a folder of them, or the id of a stored session. Nothing runs
    and stored state is left alone.

    \b
      guardhook replay ~/.claude/projects
      guardhook replay --preset strict 883a97f2
    """
    policy = load_policy(config, None, os.environ, preset)
    store = open_store(config, state_dir)
    files, stored = sort_out(sources, store)

    def judged_again(record: Record) -> Iterator[tuple[Entry, Decision | None]]:
        return rejudge(record.entries(), load_policy(config, record.summary.cwd or None, os.environ, preset))

    with playback(policy, config, store.folder) as played:
        if as_json:
            _print_recorded(played, events_in(files, progress=not sys.stdout.isatty()))
            for name in stored:
                with store.view(name) as record:
                    _print_stored(record.summary.session_id, judged_again(record))
            return

        from guardhook.cli.timeline import Timelines

        timelines = Timelines(everything)
        names = played.handle_all(events_in(files, progress=True))
        for name in names:
            with played.store.view(name) as record:
                steps = ((entry, entry.decision) for entry in record.entries())
                timelines.show(record.summary, steps, only_if_held=len(names) > _FEW_SESSIONS, stored=False)
        for name in stored:
            with store.view(name) as record:
                timelines.show(record.summary, judged_again(record))
        timelines.show_totals(compared=bool(stored))


def _print_recorded(played: Playback, events: Iterator[Event]) -> None:
    for event in events:
        outcome = played.handle(event)
        if isinstance(event, Call):
            entry = played.engine.last_entry or Entry(0, 0.0, "call", tool=event.tool)
            decision = outcome.decision
            if decision.hold:  # a random id that no store knows
                decision = replace(decision, reason=decision.reason.replace(decision.hold, "HOLD"))
            print_json(call_fields(event.context.session_id, replace(entry, call_id=event.id), decision))


def _print_stored(session_id: str, steps: Iterator[tuple[Entry, Decision | None]]) -> None:
    for entry, decision in steps:
        if entry.kind == "call" and entry.decision and decision:
            was = {"was": entry.decision.verdict.value, "changed": judged(decision) is not judged(entry.decision)}
            print_json(call_fields(session_id, entry, decision) | was)
