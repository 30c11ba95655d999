"""Installs the other guards into a scratch folder. They are run for comparison only."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

GUARDLAYER, NAH, SAFETY_NET = "GuardLayer 0.9.1", "nah 0.11.0", "cc-safety-net 2.4.5"


class Peer(NamedTuple):
    line: str  # what it registers as a hook
    scans_results: bool
    python: Path | None = None


def install_peers(folder: Path) -> dict[str, Peer]:
    """A peer that cannot be installed is reported and left out."""
    (home := folder / "home").mkdir(parents=True, exist_ok=True)
    peers = {}
    for name, requirement, arguments in (
        (GUARDLAYER, "guardlayer==0.9.1", "hook claude-code"),
        (NAH, "nah==0.11.0", "_claude-hook"),
    ):
        program = requirement.partition("=")[0]
        tools = folder / program / "bin"
        steps = [sys.executable, "-m", "venv", tools.parent], [tools / "pip", "install", "--quiet", requirement]
        if _installed(name, home, tools / program, *steps):
            peers[name] = Peer(f"{shlex.quote(str(tools / program))} {arguments}", name == GUARDLAYER, tools / "python")
    script = folder / "node/node_modules/.bin/cc-safety-net"
    step = ["npm", "install", "--ignore-scripts", "--prefix", folder / "node", "cc-safety-net@2.4.5"]
    if _installed(SAFETY_NET, home, script, step):
        peers[SAFETY_NET] = Peer(
            shlex.join([shutil.which("node") or "node", str(script), "hook", "--coding-cli"]), False
        )
    return peers


def _installed(name: str, home: Path, program: Path, *steps: list[str | Path]) -> bool:
    if program.exists():
        return True
    print(f"installing: {name}", file=sys.stderr)
    try:
        for step in steps:
            subprocess.run(step, check=True, capture_output=True, env=_environment(home))
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"left out: {name}: {error}", file=sys.stderr)
        return False
    return True


def _environment(home: Path) -> dict[str, str]:
    """A scratch HOME, but the user's own choice of registries."""
    files = {"PIP_CONFIG_FILE": Path.home() / ".config/pip/pip.conf", "npm_config_userconfig": Path.home() / ".npmrc"}
    return {name: str(file) for name, file in files.items() if file.exists()} | os.environ | {"HOME": str(home)}
