"""What `approve` and `decline` share."""

import getpass
import os
from pathlib import Path

from rich.text import Text

from guardhook.cli.keyring import open_key
from guardhook.cli.stored import find_hold, held_entry, open_store
from guardhook.cli.terminal import console, plain
from guardhook.cli.timeline import findings_grid, what_happened
from guardhook.content.masking import one_line
from guardhook.errors import GuardError
from guardhook.policy.config import load_policy
from guardhook.session.ledger import Ledger
from guardhook.session.rulings import make_ruling
from guardhook.session.state import Session
from guardhook.verdicts import Decision

_REASON_CHARACTERS = 500


def decide(
    prefix: str, approved: bool, reason: str, sign: str | None, config: Path | None, state_dir: Path | None
) -> None:
    store = open_store(config, state_dir)
    hold = find_hold(store, prefix)
    with store.view(hold.session_id) as record:
        entry, cwd = held_entry(record, hold), record.summary.cwd
    signers = load_policy(config, cwd or None, {}).decisions.signers
    if signers and not sign:
        raise GuardError(f"the config counts only decisions signed by {', '.join(signers)}. Add --sign KEY.")
    out = console()
    out.print(what_happened(entry), findings_grid(entry.decision or Decision()))
    # A passphrase is asked for before the session is locked, since the agent's hooks wait on that lock.
    who, key = open_key(sign, config, signers) if sign else (_user(), None)
    with store.open(hold.session_id) as record:
        masked = Ledger(Session(record, store.key)).shown(reason, _REASON_CHARACTERS, recipient=True)
        make_ruling(record, entry, approved, masked, who, key)
    done = Text.assemble(("Approved", "good") if approved else ("Declined", "problem"), f" {hold.id}")
    done += plain(f", signed by {who}." if key else ".")
    then = "Exactly this call passes once: tell the agent to try it again."
    out.print(done, then if approved else "If the agent tries it again, it is denied and told why.", sep="\n")


def _user() -> str:
    try:
        return one_line(getpass.getuser(), 64)
    except (KeyError, OSError):  # a container's user may have no name
        return f"uid {os.getuid()}"
