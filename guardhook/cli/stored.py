"""Finding the store, and a session or a hold in it by a prefix of its id."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import click

from guardhook.cli.registered import state_folder
from guardhook.content.masking import one_line
from guardhook.errors import ConfigError, GuardError, StoreError
from guardhook.policy.config import load_policy
from guardhook.policy.model import Policy
from guardhook.session.journal import Entry, Summary
from guardhook.session.record import Record
from guardhook.session.store import HoldRef, Store

_MOST_COMPLETIONS = 30


def open_store(config: Path | None, state_dir: Path | None) -> Store:
    """It closes when the command ends. A broken config is no obstacle: it may be the very thing to explain."""
    try:
        policy = load_policy(config, None, os.environ)
    except ConfigError as error:
        warn(str(error))
        policy = Policy()
    return click.get_current_context().with_resource(closing(Store(state_folder(policy, state_dir))))


def warn(message: str) -> None:
    click.echo(f"Warning: {one_line(message, 2000)}", err=True)


@contextmanager
def skipping_damage() -> Iterator[None]:
    """One session that cannot be read does not hide the others."""
    try:
        yield
    except StoreError as error:
        warn(str(error))


def summaries(store: Store) -> Iterator[Summary]:
    """Newest first."""
    for name in store.recent():
        with skipping_damage(), store.view(name) as record:
            yield record.summary


def find_session(store: Store, prefix: str) -> str:
    found = store.find_session(prefix)
    if not found:
        raise GuardError(f"no session in {store.folder} starts with {prefix!r}. `guardhook sessions` lists them.")
    require_one(prefix, found)
    return found[0]


def find_hold(store: Store, prefix: str) -> HoldRef:
    found = store.find_hold(prefix) if prefix else []
    if not found:
        raise GuardError(f"no hold in {store.folder} starts with {prefix!r}. `guardhook log --held` lists them.")
    require_one(prefix, [hold.id for hold in found])
    return found[0]


def complete_hold(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    return _completions(context, lambda store: [hold.id for hold in store.find_hold(start)])


def complete_session(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    return _completions(context, lambda store: [name for name in store.recent() if name.startswith(start)])


def _completions(context: click.Context, find: Callable[[Store], list[str]]) -> list[str]:
    with context, suppress(GuardError, OSError):
        return find(open_store(context.params.get("config"), context.params.get("state_dir")))[:_MOST_COMPLETIONS]
    return []


def require_one(prefix: str, ids: Sequence[str]) -> None:
    if len(ids) > 1:
        more = f" and {len(ids) - 5:,} more" if len(ids) > 5 else ""
        raise GuardError(f"{prefix!r} could be {', '.join(ids[:5])}{more}. Give more of the id.")


def held_entry(record: Record, hold: HoldRef) -> Entry:
    entry = record.entry(hold.step)
    if entry is None or entry.decision is None or entry.decision.hold != hold.id:
        raise GuardError(f"hold {hold.id} is no longer in its session's journal. Have the agent try the call again.")
    return entry


def short_id(session_id: str) -> str:
    """Enough of a random id to find it again. An id that somebody chose may differ only at its end."""
    is_random = len(session_id) >= 32 and not session_id.strip("0123456789abcdef-")
    # Time-ordered UUIDs (version 7) that were made within a minute share their first eight digits.
    return session_id[: 13 if session_id[14:15] == "7" else 8] if is_random else one_line(session_id, 100)
