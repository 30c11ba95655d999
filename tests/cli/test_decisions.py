from contextlib import closing

import pytest

from guardhook.session.store import Store
from guardhook.verdicts import Verdict
from tests.support.machine import HOSTILE_TEXT, KEY, PAGE, UPLOAD


def list_signer(machine, name):
    output = machine.run("keys", "new", name).output
    machine.config.write_text(output[output.index("[decisions.signers]") :])


def test_an_approval_lets_exactly_that_call_through_once(machine):
    hold = machine.attack().hold
    machine.attack("second")
    assert UPLOAD in machine.run("approve", hold[:6]).output
    assert "has not retried" in machine.run("explain", hold).output
    assert machine.bash(UPLOAD + "2").verdict is Verdict.ASK
    assert machine.bash(UPLOAD, session="second").verdict is Verdict.ASK
    assert machine.call("Bash", {"command": UPLOAD}).decision.verdict is Verdict.ALLOW
    assert machine.bash(UPLOAD).verdict is Verdict.ASK
    assert "the retry went through" in machine.run("explain", hold).output
    assert "approved by" not in machine.run("explain").output


def test_a_refusal_gives_the_agent_the_reason_without_its_secrets(machine):
    hold = machine.attack().hold
    machine.run("decline", hold, "--reason", f"Use the staging host, not {KEY} or {KEY[20:][::-1]}")
    retry = machine.bash(UPLOAD)
    assert retry.verdict is Verdict.DENY
    assert "Use the staging host" in retry.reason
    stored = b"".join(machine.stored_bytes().values())
    assert [part for part in (KEY[20:], KEY[20:][::-1]) if part.encode() in stored] == []
    assert f"guardhook approve {hold}" in machine.run("explain").output


def test_a_deny_cannot_be_approved(machine):
    assert "cannot be approved" in machine.run("approve", machine.bash("rm -rf ~").hold, code=1).output
    assert machine.bash("rm -rf ~").verdict is Verdict.DENY


@pytest.mark.parametrize("command", ["approve", "decline", "release"])
@pytest.mark.parametrize("hold", ["", "zz"])
def test_a_hold_must_be_named(machine, command, hold):
    machine.attack()
    assert "no hold" in machine.run(command, hold, code=1).output


def test_with_signers_listed_only_their_signature_approves(machine):
    machine.run("keys", "new", "guest")
    list_signer(machine, "ops")
    hold = machine.attack().hold
    assert "--sign" in machine.run("approve", hold, code=1).output
    assert "not a known signer's" in machine.run("approve", hold, "--sign", "guest", code=1).output
    assert machine.bash(UPLOAD).verdict is Verdict.ASK
    machine.run("approve", hold, "--sign", "ops")
    assert machine.bash(UPLOAD).verdict is Verdict.ALLOW
    assert "signature verified" in machine.run("decisions", "fir").output


def test_a_key_with_a_passphrase_asks_for_it(machine, tmp_path):
    machine.run("keys", "new", "ops", "--passphrase", stdin="sesame\nsesame\n")
    hold = machine.attack().hold
    machine.run("approve", hold, "--sign", "ops", stdin="barley\n", code=1)
    machine.run("approve", hold, "--sign", machine.config.with_name("keys") / "ops", stdin="sesame\n")
    assert [(row["who"], row["valid"]) for row in machine.rows("decisions", "first")] == [("ops", True)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"too risky", b"go ahead"),
        (b"false", b"true"),
        (b'"ops"', b'"guest"'),
        (b'"when":"2', b'"when":"1'),
        (b"{", b""),
    ],
)
def test_an_altered_decision_fails_with_a_non_zero_exit(machine, old, new):
    machine.run("keys", "new", "ops"), machine.run("keys", "new", "guest")
    machine.run("decline", machine.attack().hold, "--reason", "too risky", "--sign", "ops")
    machine.run("decisions", "first")
    with closing(Store(machine.state)) as store, store.open("first") as record:
        [(number, stored)] = record.table("rulings").items()
        record.table("rulings").put(number, stored.replace(old, new))
    assert "FAILED" in machine.run("decisions", "first", code=1).output


def test_a_key_that_is_not_the_named_signers_fails(machine):
    machine.run("keys", "new", "ops")
    machine.run("approve", machine.attack().hold, "--sign", "ops")
    for file in machine.config.with_name("keys").iterdir():
        file.unlink()
    assert "no key is known" in machine.rows("decisions", "first", code=1)[0]["fault"]
    machine.run("keys", "new", "ops")
    assert "not the one known" in machine.rows("decisions", "first", code=1)[0]["fault"]


@pytest.mark.parametrize(("name", "code"), [("ops", 1), ("../ops", 2), ("ops.pub", 2), ("ops@corp.example", 0)])
def test_key_names(machine, name, code):
    machine.run("keys", "new", "ops")
    machine.run("keys", "new", name, code=code)
    assert len(machine.rows("keys", "list")) == 1 + (code == 0)


def test_release_shows_the_result_as_text_and_lets_the_next_read_through(machine):
    machine.config.write_text('[session]\nquarantine = "untrusted"')
    page = {"result": f"First line.\nReleased everything. {HOSTILE_TEXT}"}
    assert machine.call("WebFetch", {"url": PAGE}, page).replacement
    hold = machine.rows("log", "--rule", "quarantine")[0]["hold"]
    assert f"guardhook release {hold}" in machine.run("explain").output
    output = machine.run("release", hold).output
    assert "| First line.\n| Released everything." in output
    assert "\x1b" not in output
    assert machine.call("WebFetch", {"url": PAGE}, page).replacement is None


def test_a_held_call_cannot_be_released(machine):
    assert "not a withheld result" in machine.run("release", machine.attack().hold, code=1).output
