"""`guardhook explain`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import click
from rich.console import Console
from rich.text import Text

from guardhook.cli.options import config_option, json_option, print_json, state_dir_option
from guardhook.cli.remedies import suggested_config
from guardhook.cli.rows import Source, audit_fields, is_held, sources_of
from guardhook.cli.stored import complete_hold, held_entry, open_store, require_one, short_id
from guardhook.cli.terminal import Row, console, grid, local_time, plain, tilde
from guardhook.cli.timeline import Timelines, findings_grid, verdict_label, what_happened
from guardhook.errors import GuardError
from guardhook.policy.locations import default_config
from guardhook.policy.registry import all_rules
from guardhook.session.journal import Entry
from guardhook.session.record import Record
from guardhook.session.rulings import rulings_of, standing_ruling
from guardhook.verdicts import Action, Decision, Verdict

_STEPS_TO_A_RESULT = 200


@click.command()
@click.argument("prefix", default="", metavar="[HOLD|SESSION]", shell_complete=complete_hold)
@json_option
@config_option
@state_dir_option
def command(prefix: str, as_json: bool, config: Path | None, state_dir: Path | None) -> None:
    """Show why a call was held, and how to proceed.

    With no argument it explains the latest hold. For a session it shows the timeline, then that session's latest
    hold. The first few characters of an id are enough.
    """
    store = open_store(config, state_dir)
    holds, sessions = store.find_hold(prefix), store.find_session(prefix) if prefix else []
    if prefix in sessions:
        holds = []
    require_one(prefix, [hold.id for hold in holds] + sessions)
    if not holds and not sessions:
        if prefix:
            raise GuardError(f"no hold or session starts with {prefix!r}. `guardhook log --held` lists the holds.")
        click.echo("Nothing has been held yet. `guardhook demo` shows what a hold looks like.", err=as_json)
        return
    with store.view(holds[0].session_id if holds else sessions[0]) as record:
        if holds:
            held = [held_entry(record, holds[0])]
        else:
            held = [entry for entry in record.entries() if is_held(entry.decision)]
        if as_json:
            for entry in held:
                print_json(audit_fields(record, entry))
            return
        if sessions:
            Timelines().show(record.summary, ((entry, entry.decision) for entry in record.entries()))
        if held:
            show_hold(console(), record, held[-1], config)


def show_hold(out: Console, record: Record, entry: Entry, config: Path | None) -> None:
    decision = entry.decision or Decision()
    about = f"session {short_id(record.summary.session_id)}, {local_time(entry.time)}"
    name = f"Hold {decision.hold}" if decision.hold else f"Step {entry.step}"
    out.print(Text.assemble((name, "heading"), "  ", verdict_label(decision), "  ", (about, "quiet")))
    out.print("\nWhat happened", style="heading")
    out.print(grid(*_chain(record, entry, decision), hang=2))
    out.print("\nWhy it was held", style="heading")
    out.print(findings_grid(decision))
    out.print("\nHow to proceed", style="heading")
    out.print(grid(*_ways_forward(record, entry, decision)))
    config = config or default_config()
    if lines := suggested_config(decision.findings, config, record.summary.cwd):
        out.line()
        out.print(plain(f"  To allow it from now on, set in {tilde(config)}:"), soft_wrap=True)
        for line in lines:
            out.print(plain(f"    {line}", "command"), soft_wrap=True)  # unbroken, so that it can be pasted


def _chain(record: Record, entry: Entry, decision: Decision) -> Iterator[Row]:
    links = (link for finding in decision.findings for link in finding.evidence)
    own = dict.fromkeys(link.text for link in links if not 0 < link.step < entry.step)
    for source in (*sources_of(entry, record.entry), Source(entry, tuple(own))):
        yield Text(f"step {source.entry.step}", "quiet"), what_happened(source.entry)
        yield from (("", plain(why, "mark")) for why in source.why)


def _ways_forward(record: Record, entry: Entry, decision: Decision) -> Iterator[Row]:
    hold = decision.hold
    if decision.verdict is Verdict.ALLOW:
        yield ("Nothing was stopped: the policy only observes.",)
    elif entry.kind == "result" or entry.kind == "content":
        yield "Read it, and let the next read through", Text(f"guardhook release {hold}", "command")
    elif entry.kind == "settings":
        yield "To remove the hook on purpose", Text("guardhook uninstall", "command")
    elif declined := _declined_ask(record, entry):
        yield "To change your mind", Text(f"guardhook approve {declined}", "command")
    elif decision.verdict is Verdict.DENY:
        yield ("A deny cannot be approved. If you do want this, do it yourself, outside the agent.",)
    elif not entry.digest:
        yield ("Answer the agent's prompt. This hold cannot be approved from here.",)
    else:
        status, ran = _status(record, entry)
        if status:
            yield "So far", plain(status)
        if ran:
            return
        yield "In the agent", "answer its prompt, if it shows one"
        if _only_unasked(decision):
            yield "Ask for it", "tell the agent, in your own words, to do just this"
        yield "Allow once", Text.assemble((f"guardhook approve {hold}", "command"), ", then let the agent retry")
        yield "Turn it down", Text(f"guardhook decline {hold} --reason TEXT", "command")


def _only_unasked(decision: Decision) -> bool:
    """Whether each rule that holds the call passes what the user has asked for."""
    lifted = {"beyond_request", *(name for name, rule in all_rules().items() if rule.unless_asked)}
    return all(finding.rule in lifted for finding in decision.findings if finding.action is Action.ASK)


def _declined_ask(record: Record, entry: Entry) -> str:
    """For a retry that a person's refusal denied, the hold on which they decided, if that can be approved."""
    ruling = standing_ruling(record, entry.digest)
    if ruling is None or ruling.approved or ruling.step >= entry.step:
        return ""
    first = record.entry(ruling.step)
    return ruling.hold if first and first.decision and first.decision.verdict is Verdict.ASK else ""


def _status(record: Record, entry: Entry) -> tuple[str, bool]:
    """What has been decided, if anything, and whether the call has gone through."""
    rulings = [each for each in rulings_of(record) if each and each.digest == entry.digest and each.step >= entry.step]
    if not rulings:
        soon = islice(record.entries(after=entry.step), _STEPS_TO_A_RESULT)
        ran = any(later.kind == "result" and later.call_id == entry.call_id and later.origin for later in soon)
        return "approved at the agent's prompt, and it ran" * ran, ran
    last = rulings[-1]
    if not last.approved:
        return f"declined by {last.who}" + f": {last.reason}" * bool(last.reason), False
    if standing_ruling(record, entry.digest):
        return f"approved by {last.who}; the agent has not retried yet", False
    return f"approved by {last.who}; the retry went through", True
