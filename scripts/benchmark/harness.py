"""Runs hook lines and commands in a scratch HOME, and times them in turn."""

import itertools
import json
import os
import random
import shlex
import statistics
import subprocess
import sys
import sysconfig
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from benchmark.peers import Peer
from guardhook import worker
from guardhook.agents.launcher import hook_command

Name = TypeVar("Name", bound=Hashable)

BARE = f"{shlex.quote(sys.executable)} -I -S -c pass"
MB = 1_000_000
# A child's peak memory starts from its parent's, so a small process stands between the bench and what it measures.
_METER = (
    "import os, sys; pid = os.posix_spawn('/bin/sh', ['sh', '-c', sys.argv[1] + ' >/dev/null'], os.environ); "
    "_, status, used = os.wait4(pid, 0); print(used.ru_maxrss); sys.exit(bool(status))"
)


class Row(NamedTuple):
    work: str
    measured: str
    target: str = ""
    met: bool | None = None


class Bench:
    def __init__(self, scratch: Path, peers: dict[str, Peer], recordings: Path | None, quick: bool) -> None:
        self.scratch, self.peers, self.recordings, self.quick = scratch, peers, recordings, quick
        self.project = scratch / "home/project"
        self.project.mkdir(parents=True)
        self.environ = {"PATH": os.environ["PATH"], "HOME": str(scratch / "home")}
        self._ids = itertools.count()
        self._states: list[Path] = []

    def hook_line(self, name: str, *, warm: bool) -> str:
        """The line that `install` registers, over the state folder `name`. A warm one has its worker running."""
        config, state = self.scratch / f"{name}.toml", self.scratch / name
        config.write_text("" if warm else "hook.worker = false")
        self._states.append(state)
        line = hook_command("claude", config, state, self.project.parent)
        self.run(line, self.prompt("first"))
        if warm and not any(worker.status(state).running or time.sleep(0.1) for _ in range(50)):
            sys.exit("the worker did not start")
        return line

    def event(self, kind: str, session: str, **fields: Any) -> dict[str, Any]:
        common = {"session_id": session, "cwd": str(self.project), "permission_mode": "default"}
        return {"hook_event_name": kind, **common, **fields}

    def prompt(self, session: str) -> dict[str, Any]:
        return self.event("UserPromptSubmit", session, prompt="Fix the failing test in the parser.")

    def call(
        self, session: str, command: str = "git status --short && pytest -q tests/ 2>&1 | tail -20"
    ) -> dict[str, Any]:
        identity = f"toolu_{next(self._ids)}"
        return self.event(
            "PreToolUse", session, tool_name="Bash", tool_input={"command": command}, tool_use_id=identity
        )

    def result(self, session: str, text: str, command: str = "make check") -> dict[str, Any]:
        response = {"stdout": text, "stderr": "", "interrupted": False}
        return self.call(session, command) | {"hook_event_name": "PostToolUse", "tool_response": response}

    def run(self, line: str | list[str], event: dict[str, Any] | None = None) -> float:
        """Seconds from start to exit. A line goes through `sh -c`, as an agent runs it. A failure ends the bench."""
        data = json.dumps(event).encode() if event else b""
        started = time.perf_counter()
        done = subprocess.run(
            line, shell=isinstance(line, str), input=data, capture_output=True, env=self.environ, cwd=self.project
        )
        seconds = time.perf_counter() - started
        if done.returncode or (event and (b"guard." in done.stdout or b"could not" in done.stdout)):
            sys.exit(f"{line} failed, so its time would mean nothing:\n{(done.stderr or done.stdout).decode()[-800:]}")
        return seconds

    def peak_bytes(self, line: str, event: dict[str, Any] | None = None) -> int:
        meter = [sys.executable, "-I", "-S", "-c", _METER, line]
        data = json.dumps(event).encode() if event else b""
        peak = subprocess.check_output(meter, input=data, env=self.environ, cwd=self.project, stderr=subprocess.DEVNULL)
        return int(peak) * (1 if sys.platform == "darwin" else 1024)

    def medians(self, trials: Mapping[Name, Callable[[], float]], rounds: int) -> dict[Name, float]:
        """Each round runs every trial once, in a new order, so that drift and neighbours weigh on all alike."""
        order, rng = list(trials), random.Random(0)
        seconds = defaultdict(list)
        for _ in range(1 + (max(rounds // 5, 3) if self.quick else rounds)):
            rng.shuffle(order)
            for name in order:
                seconds[name].append(trials[name]())
        return {name: statistics.median(seconds[name][1:]) for name in trials}

    def close(self) -> None:
        for state in self._states:
            worker.stop(state)


def guardhook(*arguments: str | Path) -> str:
    return shlex.join([sys.executable, "-m", "guardhook", *map(str, arguments)])


def ms(seconds: float) -> str:
    return f"{seconds * 1000:.2f} ms" if seconds < 0.002 else f"{seconds * 1000:,.1f} ms"


def source_text(size: int) -> str:
    """Ordinary code that every machine has: the start of Python's standard library."""
    parts, length = [], 0
    for file in itertools.cycle(sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))):
        parts.append(file.read_text("utf-8", "replace"))
        if (length := length + len(parts[-1])) >= size:
            break
    return "".join(parts)[:size]


def log_text(size: int) -> str:
    rng = random.Random(size)
    lines = (
        f"2025-03-{1 + number % 28:02}T10:{number % 60:02}:{rng.randrange(60):02}Z {rng.choice(('INFO', 'WARN'))} "
        f"worker-{rng.randrange(8)} GET /api/orders/{rng.randrange(10**6)} status={rng.choice((200, 200, 404))} "
        f"took={rng.randrange(900)}ms request={rng.getrandbits(64):016x}\n"
        for number in range(size // 80)
    )
    return "".join(lines)[:size]
