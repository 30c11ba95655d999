"""`guardhook decisions`."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import click
from msgspec.structs import asdict
from rich.text import Text

from guardhook.cli.keyring import public_keys
from guardhook.cli.options import config_option, json_option, print_json, state_dir_option
from guardhook.cli.stored import complete_session, find_session, open_store
from guardhook.cli.terminal import Row, console, counted, grid, plain
from guardhook.cli.timeline import what_happened
from guardhook.errors import GuardError
from guardhook.policy.config import load_policy
from guardhook.session.record import Record
from guardhook.session.rulings import Ruling, fault_of, rulings_of


@click.command()
@click.argument("session", shell_complete=complete_session)
@json_option
@config_option
@state_dir_option
def command(session: str, as_json: bool, config: Path | None, state_dir: Path | None) -> None:
    """List a session's approvals and refusals, and verify them.

    It checks that the signature holds, that the key is the named signer's and that the call is in the session. The
    exit status is 1 if any check fails.
    """
    store = open_store(config, state_dir)
    with store.view(find_session(store, session)) as record:
        signers = load_policy(config, record.summary.cwd or None, {}).decisions.signers
        local = public_keys(config)
        checked = [(ruling, _fault(ruling, record, signers, local)) for ruling in rulings_of(record)]
        if as_json:
            for ruling, fault in checked:
                print_json({**(asdict(ruling) if ruling else {}), "valid": not fault, "fault": fault or None})
        elif checked:
            console().print(grid(*(row for each in checked for row in _rows(record, *each)), indent=0))
        else:
            click.echo("Nobody has approved or declined a hold in this session.")
    if failed := sum(bool(fault) for _, fault in checked):
        raise GuardError(f"{failed} of {counted(len(checked), 'decision')} failed verification.")


def _fault(ruling: Ruling | None, record: Record, signers: Mapping[str, str], local: Mapping[str, str]) -> str:
    if ruling is None:
        return "the record cannot be read"
    known = signers or (local if ruling.key else {})
    if ruling.key and not known:
        return "no key is known for this signer: list it under [decisions.signers]"
    return fault_of(ruling, record, known)


def _rows(record: Record, ruling: Ruling | None, fault: str) -> Iterator[Row]:
    if ruling:
        verb = ("approved", "good") if ruling.approved else ("declined", "problem")
        yield plain(ruling.hold, "heading", 16), Text.assemble(verb, plain(f" by {ruling.who} at {ruling.when}"))
        if not fault and (entry := record.entry(ruling.step)):
            yield "", what_happened(entry, 200)
        if ruling.reason:
            yield "", plain(f"reason: {ruling.reason}")
    if fault or ruling is None:
        yield "" if ruling else "?", Text(f"FAILED: {fault}", "problem")
    else:
        yield "", Text("signature verified", "good") if ruling.signature else Text("not signed", "quiet")
