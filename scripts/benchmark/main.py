"""Time guardhook beside a bare interpreter start and its peers, and print the tables of docs/performance.md."""

import argparse
import os
import platform
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmark import corpus, latency, scale
from benchmark.harness import Bench, Row
from benchmark.peers import install_peers

ROWS = {
    "hook": latency.hook,
    "sizes": latency.sizes,
    "session": scale.long_session,
    "commands": scale.commands,
    "library": corpus.library,
    "replay": corpus.replay,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("recordings", nargs="?", type=Path, help="a folder of hook events, for library and replay")
    parser.add_argument("--only", action="append", choices=ROWS, help="run this row alone (repeatable)")
    parser.add_argument("--quick", action="store_true", help="fewer rounds and smaller inputs: rough figures")
    parser.add_argument("--no-peers", action="store_true", help="install nothing, and leave the peers out")
    parser.add_argument("--peers", type=Path, metavar="DIR", help="keep the peers in this folder between runs")
    options = parser.parse_args()
    names = options.only or list(ROWS)

    rows: list[Row] = []
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        scratch = Path(folder).resolve()
        wanted = not options.no_peers and {"hook", "replay"} & set(names)
        peers = install_peers((options.peers or scratch / "peers").resolve()) if wanted else {}
        with closing(Bench(scratch, peers, options.recordings, options.quick)) as bench:
            for name in names:
                print(f"measuring: {name}", file=sys.stderr)
                rows += ROWS[name](bench)
    print(f"{_machine()}{', quick mode' if options.quick else ''}.\n")
    print("| Work | Measured | Target | Met |\n|---|---|---|---|")
    for row in rows:
        print(f"| {row.work} | {row.measured} | {row.target} | {({True: 'yes', False: '**no**', None: ''})[row.met]} |")


def _machine() -> str:
    processor = platform.processor() or platform.machine()
    if (facts := Path("/proc/cpuinfo")).exists():
        names = [line.partition(": ")[2] for line in facts.read_text().splitlines() if line.startswith("model name")]
        processor = names[0] if names else processor
    return f"{platform.system()}, {os.cpu_count()} cores of {processor}, Python {platform.python_version()}"
