import subprocess
import sys
from contextlib import closing

import msgspec
import pytest
from msgspec.structs import replace

from guardhook.errors import GuardError
from guardhook.session.journal import Entry
from guardhook.session.rulings import Ruling, fault_of, make_ruling, rulings_of, take_ruling
from guardhook.session.signing import SigningKey
from guardhook.session.store import Store
from guardhook.verdicts import Decision, Verdict

ASKED = Entry(1, 1.0, "call", call_id="c1", digest="d1", decision=Decision(Verdict.ASK, hold="h1"))
DENIED = Entry(2, 2.0, "call", call_id="c2", digest="d2", decision=Decision(Verdict.DENY, hold="h2"))
QUARANTINED = Entry(3, 3.0, "result", call_id="c3", decision=Decision(Verdict.ASK, hold="h3"))
KEY, OTHER_KEY = SigningKey.generate(), SigningKey.generate()
SIGNERS = {"ops": f"{KEY.public} a comment", "audit": OTHER_KEY.public}


@pytest.fixture
def record():
    with closing(Store(None)) as store, store.open("one") as opened:
        for entry in (ASKED, DENIED, QUARANTINED):
            opened.append(entry)
        yield opened


def test_an_approval_covers_one_retry_of_that_call(record):
    make_ruling(record, ASKED, True, "", "ops", None)
    make_ruling(record, ASKED, True, "", "ops", None)
    assert take_ruling(record, "d2", {}) is None
    assert take_ruling(record, "d1", {}).approved
    assert take_ruling(record, "d1", {}) is None
    assert len(rulings_of(record)) == 2


def test_a_refusal_stands_until_it_is_replaced(record):
    make_ruling(record, ASKED, False, "not today", "ops", None)
    assert [take_ruling(record, "d1", {}).reason for _ in range(2)] == ["not today"] * 2
    make_ruling(record, ASKED, True, "", "ops", None)
    assert take_ruling(record, "d1", {}).approved


def test_a_deny_cannot_be_approved(record):
    with pytest.raises(GuardError, match="cannot be approved"):
        make_ruling(record, DENIED, True, "", "ops", None)
    assert take_ruling(record, "d2", {}) is None


def test_only_a_call_can_be_decided(record):
    with pytest.raises(GuardError, match="no call waits"):
        make_ruling(record, QUARANTINED, True, "", "ops", None)


@pytest.mark.parametrize(
    ("who", "key", "counts"),
    [("ops", KEY, True), ("ops", None, False), ("ops", OTHER_KEY, False), ("stranger", KEY, False)],
)
def test_with_signers_listed_only_their_own_keys_count(record, who, key, counts):
    make_ruling(record, ASKED, True, "", who, key)
    assert (take_ruling(record, "d1", SIGNERS) is not None) is counts


@pytest.mark.parametrize("signers", [{}, SIGNERS])
@pytest.mark.parametrize("field", Ruling.__struct_fields__)
def test_any_altered_field_fails(record, field, signers):
    ruling = make_ruling(record, ASKED, False, "no", "ops", KEY)
    assert fault_of(ruling, record, signers) == ""
    value = {"step": 2, "approved": True, "who": "audit", "key": OTHER_KEY.public}.get(field, "")
    altered = replace(ruling, **{field: value})
    record.table("rulings").put("00000001", msgspec.json.encode(altered))
    assert fault_of(altered, record, signers)
    assert take_ruling(record, "d1", signers) is None


def test_a_signed_approval_does_not_carry_to_another_session(record):
    ruling = make_ruling(record, ASKED, True, "", "ops", KEY)
    with closing(Store(None)) as store, store.open("two") as other:
        other.append(ASKED)
        assert fault_of(ruling, other, SIGNERS) == "the call is not in this session"


def test_an_unreadable_ruling_counts_for_nothing(record):
    make_ruling(record, ASKED, True, "", "ops", None)
    record.table("rulings").put("00000001", b"\xff{")
    assert rulings_of(record) == [None]
    assert take_ruling(record, "d1", {}) is None


def test_importing_rulings_does_not_load_cryptography():
    code = "import sys, guardhook.session.rulings; print('cryptography' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
