"""The recordings and stored sessions that a command's arguments name."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from guardhook.agents.recordings import read_recording, recordings_in
from guardhook.cli.stored import require_one, warn
from guardhook.errors import GuardError, UnreadableEvent
from guardhook.events import Event
from guardhook.session.store import Store


def sort_out(sources: tuple[str, ...], store: Store) -> tuple[list[Path], list[str]]:
    files: list[Path] = []
    stored: list[str] = []
    for source in sources:
        if os.path.isdir(source):
            if not (found := recordings_in(Path(source))):
                raise GuardError(f"{source} holds no recordings: no hook events and no transcripts (*.jsonl).")
            files += found
        elif os.path.exists(source):
            files.append(Path(source))
        elif names := store.find_session(source):
            require_one(source, names)
            stored += names
        elif os.sep in source:
            raise GuardError(f"{source} does not exist. Name a recording, a folder of them, or a stored session.")
        else:
            raise GuardError(f"{source} is not a file, a folder or a stored session. `guardhook sessions` lists those.")
    return files, stored


def events_in(files: list[Path], progress: bool) -> Iterator[Event]:
    if not (progress and files and sys.stderr.isatty()):
        for file in files:
            yield from _read(file, len(files))
        return

    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    from guardhook.cli.terminal import console

    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        sizes = [file.stat().st_size for file in files]
        task = bar.add_task("Replaying", total=sum(sizes) if len(files) > 1 else None)
        events = 0
        for file, size in zip(files, sizes, strict=True):
            for event in _read(file, len(files)):
                yield event
                if (events := events + 1) % 100 == 0:
                    bar.update(task, description=f"Replaying: {events:,} events")
            bar.advance(task, size)


def _read(file: Path, among: int) -> Iterator[Event]:
    """One file that cannot be read does not hide the rest of a history."""
    try:
        yield from read_recording(file)
    except (UnreadableEvent, OSError) as error:
        if among == 1:
            raise
        warn(f"{str(error).rstrip('.')}. The rest of that file is skipped.")
