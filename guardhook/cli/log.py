"""`guardhook log`."""

import math
import sys
import time
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

import click
from rich.console import Console
from rich.text import Text

from guardhook.cli.audit import Audit, Filter, Line
from guardhook.cli.options import config_option, json_option, moment, print_json, since_option, state_dir_option
from guardhook.cli.rows import rules_of
from guardhook.cli.stored import complete_session, find_session, open_store, short_id
from guardhook.cli.terminal import console, local_time, plain, print_row
from guardhook.cli.timeline import verdict_label, what_happened
from guardhook.policy.registry import all_rules
from guardhook.verdicts import Decision, Verdict

_USUAL_LIMIT = 50
_POLL_SECONDS = 0.3


def _known_rule(pattern: str) -> str:
    if not any(fnmatchcase(rule, pattern) for rule in (*all_rules(), "quarantine")):
        raise ValueError(f"no rule matches {pattern!r}. `guardhook rules` lists them.")
    return pattern


@click.command()
@click.option("--session", metavar="SESSION", shell_complete=complete_session, help="Only this session.")
@click.option("--verdict", "verdicts", multiple=True, type=click.Choice([v.value for v in Verdict]), help="Repeatable.")
@click.option("--held", is_flag=True, help="Only asks and denies.")
@click.option("--rule", "rules", multiple=True, type=_known_rule, metavar="RULE", help="A rule or a glob. Repeatable.")
@since_option
@click.option("--until", type=moment, metavar="WHEN", help="Likewise.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(0),
    help=f"The latest so many; 0 is all. The default is {_USUAL_LIMIT}, or all with --since or --session.",
)
@click.option("-f", "--follow", is_flag=True, help="Keep printing decisions as they are made.")
@json_option
@config_option
@state_dir_option
def command(
    session: str | None,
    verdicts: tuple[str, ...],
    held: bool,
    rules: tuple[str, ...],
    since: float | None,
    until: float | None,
    limit: int | None,
    follow: bool,
    as_json: bool,
    config: Path | None,
    state_dir: Path | None,
) -> None:
    """Show the audit log of decisions, across sessions.

    A decision that earlier events caused is tagged as correlated, and those events are listed under it.
    """
    store = open_store(config, state_dir)
    wanted = Filter(
        find_session(store, session) if session else "",
        verdicts + ("ask", "deny") * held,
        rules,
        -math.inf if since is None else since,
        math.inf if until is None else until,
    )
    if limit is None:
        limit = 0 if session or since is not None else _USUAL_LIMIT
    audit, out = Audit(store, wanted), console()

    def show(lines: list[Line]) -> None:
        for line in lines:
            if as_json:
                print_json(line.fields)
            else:
                _show(out, line)
        sys.stdout.flush()

    lines = audit.latest(limit)
    show(lines)
    if follow:
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(_POLL_SECONDS)
                show(audit.news())
    elif not lines:
        click.echo("No decisions yet." if wanted == Filter() else "No decision matches.", err=True)
    elif len(lines) == limit:
        click.echo(f"These are the latest {limit}; `-n 0` shows all.", err=True)


def _show(out: Console, line: Line) -> None:
    decision = line.entry.decision or Decision()
    label = verdict_label(decision)
    label.pad_right(5 - len(label))
    start = f"{local_time(line.time)}  {short_id(line.fields['session_id'])}  "
    print_row(out, (start, "quiet"), label, "  ", what_happened(line.entry))
    if decision.findings:
        hold = f"hold {decision.hold}  " if decision.hold else "logged  "
        print_row(
            out, "    ", hold, ("[correlated]  " * line.fields["correlated"], "mark"), ", ".join(rules_of(decision))
        )
    for source in line.fields["armed_by"]:
        why, event = "; ".join(source["why"]), f"{source['tool']} {source['summary']}".strip()
        print_row(out, Text(f"    step {source['step']}  ", "quiet"), plain(f"{why} "), plain(f"({event})", "quiet"))
