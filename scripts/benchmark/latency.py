"""One event through the registered line."""

import shlex
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmark.harness import BARE, MB, Bench, Row, log_text, ms, source_text
from benchmark.peers import GUARDLAYER

_SIZES = {"30 KB": 30_000, "1 MB": MB, "10 MB": 10 * MB}


def hook(bench: Bench) -> Iterator[Row]:
    text = source_text(4096)
    events = {"A typical call": partial(bench.call, "typical"), "A 4 KB result": partial(bench.result, "typical", text)}
    lines = {"warm": bench.hook_line("warm", warm=True), "alone": bench.hook_line("alone", warm=False)}
    lines |= {name: peer.line for name, peer in bench.peers.items()}

    def trial(line: str | list[str], event: Callable[[], dict[str, Any]]) -> Callable[[], float]:
        return lambda: bench.run(line, event())

    trials = {("", "direct"): partial(bench.run, shlex.split(BARE)), ("", "bare"): partial(bench.run, BARE)}
    for name, line in lines.items():
        bench.run(line, bench.prompt("typical") if name in ("warm", "alone", GUARDLAYER) else bench.call("typical"))
        for work, event in events.items():
            if "call" in work or name not in bench.peers or bench.peers[name].scans_results:
                trials[work, name] = trial(line, event)
    trials |= {(work, "direct"): trial(shlex.split(lines["warm"]), event) for work, event in events.items()}
    times = bench.medians(trials, rounds=100)

    bare, direct = times["", "bare"], times["", "direct"]
    yield Row("A bare `python -I -S`", f"{ms(bare)}; {ms(direct)} without `sh -c`")
    for work in events:
        warm, alone = times[work, "warm"], times[work, "alone"]
        yield _within(f"{work}, warm; it and the bare start through `sh -c`", warm, bare)
        yield _within("... neither through `sh -c`", times[work, "direct"], direct)
        yield _within("... only the hook through `sh -c`", warm, direct)
        for name in bench.peers:
            if peer := times.get((work, name)):
                yield _faster(f"... beside {name}", peer, warm, 10 if name == GUARDLAYER else 4)
        yield Row(f"{work}, `hook.worker = false`", ms(alone))
        if peer := times.get((work, GUARDLAYER)):
            yield _faster(f"... beside {GUARDLAYER}", peer, alone, 2)


def _within(work: str, ours: float, bare: float) -> Row:
    return Row(work, f"{ms(ours)}: {ours / bare:.2f}x a bare start", "within 1.3x", ours <= 1.3 * bare)


def _faster(work: str, peer: float, ours: float, factor: int) -> Row:
    return Row(work, f"{ms(peer)}: guardhook is {peer / ours:.1f}x faster", f"{factor}x", peer >= factor * ours)


def sizes(bench: Bench) -> Iterator[Row]:
    """The rate leaves out the fixed cost, which is that of a one-word result."""
    warm, alone = bench.hook_line("sizes", warm=True), bench.hook_line("sizes-alone", warm=False)
    texts = {("", ""): "ok"}
    for kind, make in (("source", source_text), ("log", log_text)):
        texts |= {(label, kind): make(size) for label, size in _SIZES.items()}

    def trial(text: str) -> float:
        return bench.run(warm, bench.result("sizes", text))

    small = {key: partial(trial, text) for key, text in texts.items() if key[0] in ("", "30 KB")}
    times = bench.medians({key: partial(trial, text) for key, text in texts.items() if key not in small}, rounds=9)
    times |= bench.medians(small, rounds=100)
    baseline = bench.peak_bytes(alone, bench.result("sizes", source_text(4096)))
    for (label, kind), text in texts.items():
        if not label:
            continue
        work, scanning = f"A result of {label} of {kind}", times[label, kind] - times["", ""]
        if scanning <= 0:
            yield Row(work, "lost in the machine's noise")
            continue
        rate = len(text) / MB / scanning
        extra = max(bench.peak_bytes(alone, bench.result("sizes", text)) - baseline, 0)
        measured = f"{ms(times[label, kind])}, {rate:.0f} MB/s; memory {baseline / MB:.0f} + {extra / MB:.1f} MB"
        yield Row(work, measured, "20 MB/s; memory under 10x the input", rate >= 20 and extra < 10 * len(text))
