"""What tells a worker that a fresh process would do better."""

import os
import resource
import sys

from guardhook import client
from guardhook.policy.locations import PACKAGE, presets_folder


class Code:
    """The package's files as they were when the worker started."""

    def __init__(self) -> None:
        self._stamps = {
            path: _stamp(path)
            for top in {PACKAGE, presets_folder()}
            for folder, _, names in os.walk(top)
            for path in (os.path.join(folder, name) for name in names if not name.endswith(".pyc"))
            if "__pycache__" not in folder
        }

    def replaced(self) -> bool:
        """An installer rewrites every file, so one of them is enough to ask about before each event."""
        return _stamp(client.__file__) != self._stamps.get(client.__file__)

    def changed(self) -> bool:
        """An edit in a checkout may touch any one."""
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())


def resident_bytes() -> int:
    if sys.platform == "linux":
        with open("/proc/self/statm", "rb") as file:
            return int(file.read().split()[1]) * resource.getpagesize()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
