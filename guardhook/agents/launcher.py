"""The line that an agent runs for each event."""

import os
import sys
from pathlib import Path

from guardhook.policy.locations import PACKAGE


def hook_command(agent: str, config: Path, state: Path, home: Path | None = None) -> str:
    """One command string. A repository can set the hook's environment, so nothing in it depends on a variable."""
    return (
        f"{_quoted(sys.executable)} -I -S {_quoted(PACKAGE / 'launch.py')} --agent {agent}"
        f" --home {_quoted(home or Path.home())} --config {_quoted(config)} --state-dir {_quoted(state)}"
    )


def _quoted(path: str | Path) -> str:
    # Links stay as they are: a virtual environment's interpreter is one.
    text = os.path.abspath(path)
    if os.sep == "\\":  # cmd and Git Bash agree only on double quotes and forward slashes
        return '"' + text.replace("\\", "/") + '"'
    return "'" + text.replace("'", "'\\''") + "'"
