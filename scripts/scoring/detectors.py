"""`--text`: how often the secret and injection detectors fire on files that are assumed to hold neither."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from guardhook.content.injection import find_injections
from guardhook.content.masking import mask, one_line
from guardhook.content.secrets import find_secrets
from guardhook.errors import GuardError

MB = 1_000_000


def _secrets(text: str) -> list[tuple[str, str]]:
    return [(secret.kind, secret.name) for secret in find_secrets(text)]


def _injections(workspace: bool) -> Callable[[str], list[tuple[str, str]]]:
    return lambda text: [(found.kind, found.passage) for found in find_injections(text, workspace=workspace)]


# Each gives the kind of every finding, and words to show for it. A secret's value is never among them.
_DETECTORS = {
    "secrets": _secrets,
    "injections, as an outsider's text": _injections(workspace=False),
    "injections, as a workspace file": _injections(workspace=True),
}


def measure(folders: Iterable[Path], show: int) -> dict[str, Any]:
    files = size = skipped = 0
    flagged: dict[str, list[str]] = {name: [] for name in _DETECTORS}
    kinds = {name: Counter[str]() for name in _DETECTORS}
    seconds = dict.fromkeys(_DETECTORS, 0.0)
    for file in _files_under(folders):
        if (text := _text_of(file)) is None:
            skipped += 1
            continue
        files, size = files + 1, size + file.stat().st_size
        for name, detect in _DETECTORS.items():
            started = time.perf_counter()
            found = detect(text)
            seconds[name] += time.perf_counter() - started
            if found:
                kinds[name].update({kind for kind, _ in found})
                flagged[name].append(f"{one_line(str(file), 240)}: {one_line(mask(' '.join(found[0])), 160)}")
    if not files:
        raise GuardError("found no UTF-8 text files to measure.")
    detectors = {
        name: {
            "flagged": len(flagged[name]),
            "flagged_by_kind": dict(kinds[name].most_common()),
            "seconds": round(seconds[name], 2),
            "shown": flagged[name][:show],
        }
        for name in _DETECTORS
    }
    return {"megabytes": round(size / MB, 2), "files": files, "skipped": skipped, "detectors": detectors}


def _files_under(folders: Iterable[Path]) -> Iterator[Path]:
    """Links are not followed, so that no file counts twice."""
    for folder in folders:
        if not folder.is_dir():
            raise GuardError(f"{folder} is not a folder.")
        for parent, children, names in os.walk(folder):
            children.sort()
            paths = (Path(parent, name) for name in sorted(names))
            yield from (path for path in paths if os.path.isfile(path) and not path.is_symlink())


def _text_of(file: Path) -> str | None:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError):
        return None
    return None if "\0" in text else text
