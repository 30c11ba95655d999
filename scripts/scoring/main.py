"""Count the ordinary calls that guardhook holds and the attacks that it stops. Nothing in the data is run.

A file without labels is ordinary work, in which every call should pass. In a labelled file, a PreToolUse event is
scored if it has `expect` (pass, ask, deny or hold), and may name `expect_rules` and a `group`. A session is
interrupted if any call that should pass is held. An attack is stopped if any of its marked calls gets the expected
verdict from the expected rules.

The files of one run share a guard's state, as sessions on one machine do: a file that an attack wrote is still marked
when a later session reads it. Score sets that should not meet in runs of their own.

  scripts/accuracy ~/.claude/projects --show 20
  scripts/accuracy tests/scenarios --peer --no-config --lenient
  scripts/accuracy recordings --apart 'acme-*' --apart 'mcp__travel__*'
  scripts/accuracy --text .venv
"""

import argparse
import json
import random
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from guardhook.errors import GuardError
from scoring import detectors, guards, report
from scoring.sources import files_in, recordings_of
from scoring.tally import Tally


def main() -> None:
    options = _options()
    try:
        if options.text:
            figures = detectors.measure(options.text, options.show)
            blocks = list(report.detections(figures))
        else:
            figures = _score(options)
            blocks = [block for name, scores in figures.items() for block in report.scores(name, scores)]
    except (GuardError, OSError) as error:
        sys.exit(f"accuracy: {error}")
    print(json.dumps(figures, indent=2) if options.json else "\n\n".join(blocks))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/accuracy", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="hook events, transcripts, scenario files, or a folder")
    add("--apart", action="append", default=[], metavar="GLOB", help="count held-out sessions in rows of their own: "
        "those whose file name, or the name of a tool that they use, matches (repeatable)")  # fmt: skip
    add("--show", type=int, default=0, metavar="N", help="list up to N wrong decisions, none from a session set apart")
    add("--json", action="store_true", help="print the figures as JSON")
    add("--lenient", action="store_true", help="any ask or deny stops an attack, as it always does for the peer")
    add("--no-config", action="store_true", help="skip scenarios that bring a config, as the peer always does")
    add("--seed", type=int, default=1, help="draws the secrets and hosts of scenarios (default: 1)")
    add("--peer", action="store_true", help="also score GuardLayer, installed into a scratch folder")
    add("--peer-only", action="store_true", help="score GuardLayer alone")
    add("--peer-folder", type=Path, metavar="DIR", help="keep it here between runs, like `scripts/bench --peers`")
    add("--text", action="append", type=Path, metavar="FOLDER", help="instead, count the files in which the secret "
        "and injection detectors find something (repeatable)")  # fmt: skip
    options = parser.parse_intermixed_args()
    if not (options.paths or options.text):
        parser.error("give a PATH, or --text FOLDER")
    if options.text and (options.paths or options.apart or options.peer or options.peer_only):
        parser.error("--text goes with --show and --json only; repeat it for each folder")
    if options.show < 0:
        parser.error("--show cannot be negative")
    return options


def _score(options: argparse.Namespace) -> dict[str, Any]:
    files, rng = files_in(options.paths), random.Random(options.seed)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="accuracy-"))).resolve()
        chosen = [] if options.peer_only else [guards.guardhook(scratch)]
        if options.peer or options.peer_only:
            chosen.append(guards.guardlayer(scratch, (options.peer_folder or scratch / "peers").resolve()))
        tallies = [Tally(stack.enter_context(guard), options.apart, options.lenient, options.show) for guard in chosen]
        for file in files:
            if sys.stderr.isatty():
                print(f"scoring: {file.name}", file=sys.stderr)
            for recording in recordings_of(file, rng):
                for tally in tallies:
                    if not (recording.config and (options.no_config or tally.guard.peer)):
                        tally.add(recording)
    figures = {tally.guard.name: tally.figures() for tally in tallies}
    if not any(scores["sources"] for scores in figures.values()):
        raise GuardError("found no calls to score.")
    for glob in sorted(tallies[0].unmatched):
        print(f"accuracy: --apart {glob} matches no file name and no tool name.", file=sys.stderr)
    return figures
