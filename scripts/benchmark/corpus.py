"""Recorded sessions, through the library and through `replay`."""

import itertools
import json
import lzma
import shlex
import statistics
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from benchmark.harness import MB, Bench, Row, guardhook, ms
from benchmark.peers import GUARDLAYER
from guardhook import Guard
from guardhook.agents.recordings import recordings_in

_QUICK_EVENTS = 150  # from each file
# The same events through GuardLayer's own hook function, in one process, with its sessions in memory.
_GUARDLAYER = """
import json, sys
from guardlayer.config import build_guard
from guardlayer.integrations import claude_code
guard = build_guard(None)
sessions = guard.sessions
claude_code.configure_guard(guard)
guard.sessions = sessions
for line in open(sys.argv[1], encoding="utf-8"):
    claude_code.handle_event(json.loads(line), guard)
"""


def library(bench: Bench) -> Iterator[Row]:
    work = "Library: a call decision"
    if not bench.recordings:
        yield Row(work, "needs a folder of recordings")
        return
    (config := bench.scratch / "empty.toml").touch()
    guard, seconds = Guard(config), []
    session_of = cache(lambda name, cwd: guard.session(name, cwd=cwd))
    for event in _events(bench):
        session = session_of(event["session_id"], event.get("cwd"))
        match event["hook_event_name"]:
            case "UserPromptSubmit":
                session.scan_prompt(event["prompt"])
            case "PostToolUse":
                session.scan_tool_result(event["tool_name"], event.get("tool_response"), event["tool_input"])
            case "PreToolUse" if event["tool_name"] == "Bash":
                started = time.perf_counter()
                session.scan_tool_call("Bash", event["tool_input"])
                seconds.append(time.perf_counter() - started)
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=100)[-1]
    measured = f"median {ms(median)}, p99 {ms(slow)} over {len(seconds):,} shell commands"
    yield Row(work, measured, "0.3 ms; 3 ms", median < 0.0003 and slow < 0.003)


def replay(bench: Bench) -> Iterator[Row]:
    if not bench.recordings:
        yield Row("`replay`", "needs a folder of recordings")
        return
    whole, part = bench.scratch / "whole.jsonl", bench.scratch / "part.jsonl"
    lines = [json.dumps(event) + "\n" for event in _events(bench)]
    whole.write_text("".join(lines), "utf-8")
    part.write_text("".join(lines[: len(lines) // 4]), "utf-8")
    ours = partial(bench.run, guardhook("replay", "--json", whole))
    before = ours()
    work = f"`replay` of {len(lines):,} events, {whole.stat().st_size / MB:.0f} MB"
    if (peer := bench.peers.get(GUARDLAYER)) is None:
        yield Row(work, f"{before:.1f} s")
    else:
        theirs = bench.run(shlex.join([str(peer.python), "-c", _GUARDLAYER, str(whole)]))
        seconds = (before + ours()) / 2
        measured = f"{seconds:.1f} s; {GUARDLAYER} {theirs:.0f} s: {theirs / seconds:.1f}x faster"
        yield Row(work, measured, "20x", theirs >= 20 * seconds)
    small, large = (bench.peak_bytes(guardhook("replay", "--json", file)) for file in (part, whole))
    measured = f"{large / MB:.0f} MB; {small / MB:.0f} MB for the first quarter"
    yield Row("... its peak memory", measured, "no growth (within 1.25x)", large <= 1.25 * small)


def _events(bench: Bench) -> Iterator[dict[str, Any]]:
    for file in sorted(recordings_in(bench.recordings or Path())):
        with (lzma.open if file.suffix == ".xz" else open)(file, "rt", encoding="utf-8-sig") as lines:
            rows = (json.loads(line) for line in lines if line.strip())
            events = (row for row in rows if "hook_event_name" in row)
            yield from itertools.islice(events, _QUICK_EVENTS if bench.quick else None)
