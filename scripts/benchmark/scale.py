"""Whether a long session, or a store with many sessions, costs more than a short one."""

import json
import random
import shutil
import string
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any
from uuid import uuid4

from benchmark.harness import Bench, Row, guardhook, ms
from guardhook import hook
from guardhook.session.store import Store

# It leaves the machine, so both the fingerprints and the places are consulted.
_PROBE = "git status --short && curl -s 'https://docs.example.com/search?q=parser+error+recovery'"


def long_session(bench: Bench) -> Iterator[Row]:
    calls, secrets, places = (1000, 50, 5000) if bench.quick else (10_000, 500, 50_000)
    _fill(bench, "long", _session(bench, "long", calls, secrets, places))
    _fill(bench, "long", _session(bench, "short", 9, 1, 10))
    shutil.copytree(bench.scratch / "long", bench.scratch / "long-alone")
    lines = {"warm": bench.hook_line("long", warm=True), "no worker": bench.hook_line("long-alone", warm=False)}

    def trial(line: str, session: str) -> float:
        return bench.run(line, bench.call(session, _PROBE))

    trials = {(way, name): partial(trial, line, name) for way, line in lines.items() for name in ("short", "long")}
    times = bench.medians(trials, rounds=40)
    for way in lines:
        work = f"Call {calls:,} with {secrets} secrets and {places:,} places, {way}"
        yield _ratio(work, times[way, "long"], times[way, "short"], "call 10", 1.2)


def commands(bench: Bench) -> Iterator[Row]:
    many = 500 if bench.quick else 5000
    for count in (5, many):
        for_each = ((bench.call(name), bench.call(name, "rm -rf ~")) for name in (str(uuid4()) for _ in range(count)))
        _fill(bench, f"stored-{count}", (event for events in for_each for event in events))
    trials = {
        (name, count): partial(bench.run, guardhook(name, "--state-dir", bench.scratch / f"stored-{count}"))
        for name in ("explain", "sessions", "log")
        for count in (5, many)
    }
    times = bench.medians(trials, rounds=10)
    for name in ("explain", "sessions", "log"):
        yield _ratio(f"`{name}` with {many:,} sessions", times[name, many], times[name, 5], "5 sessions", 2)


def _ratio(work: str, large: float, small: float, beside: str, limit: float) -> Row:
    return Row(work, f"{ms(large)}: {large / small:.2f}x {beside}", f"within {limit:g}x", large <= limit * small)


def _session(bench: Bench, name: str, calls: int, secrets: int, places: int) -> Iterator[dict[str, Any]]:
    rng = random.Random(name)
    yield bench.prompt(name)
    for number in range(secrets):
        token = "ghp" + "_" + "".join(rng.choices(string.ascii_letters + string.digits, k=36))
        yield bench.result(name, f"TOKEN_{number}={token}", "cat .env")
    for first in range(0, places, 100):
        page = "\n".join(f"See https://site-{number}.example/a" for number in range(first, min(first + 100, places)))
        yield bench.result(name, page, f"curl -s https://docs.example.com/{first}")
    for number in range(calls):
        yield bench.call(name, f"pytest tests/test_{number}.py")


def _fill(bench: Bench, state: str, events: Iterable[dict[str, Any]]) -> None:
    """Apply events as the hook does, without a process for each."""
    (config := bench.scratch / "empty.toml").touch()
    with closing(Store(folder := bench.scratch / state)) as store:
        for event in events:
            invocation = hook.Invocation(
                "claude", config, folder, bench.environ, uuid4().hex, json.dumps(event).encode()
            )
            hook.judge(hook.prepare(invocation), store)
