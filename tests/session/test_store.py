import os
import sqlite3
import time
from contextlib import closing

import pytest

from guardhook.errors import StoreError
from guardhook.session import database
from guardhook.session.journal import Entry
from guardhook.session.labels import UNLABELLED, Label
from guardhook.session.store import HoldRef, Store

DAY = 86_400
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "state")) as store:
        yield store


def write(store, session="s", summary="a step"):
    with store.open(session, "event") as record:
        record.append(Entry(record.summary.steps + 1, 1.0, "call", summary))
        store.add_hold(HoldRef(f"hold-{record.summary.session_id}", record.summary.session_id, 1))
        return store.key


def summaries(store, session="s"):
    with store.view(session) as record:
        return [entry.summary for entry in record.entries()]


def age(days, *paths):
    for path in paths:
        path.touch()
        os.utime(path, (time.time() - days * DAY,) * 2)


def files_in(store):
    return {path.name for path in store.folder.rglob("*") if path.is_file()}


@posix
def test_everything_is_private_whatever_the_umask(store):
    before = os.umask(0)
    try:
        write(store), write(store)
    finally:
        os.umask(before)
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in (store.folder, *store.folder.rglob("*"))}
    assert modes == {(True, 0o700), (False, 0o600)}


@posix
@pytest.mark.parametrize("mode", [0o755, 0o750, 0o777])
def test_a_folder_that_others_can_read_becomes_private(store, mode):
    store.folder.mkdir()
    for _ in ("new", "in use"):
        store.folder.chmod(mode)
        write(store)
        assert store.folder.stat().st_mode & 0o777 == 0o700


@posix
@pytest.mark.parametrize(("mode", "inside"), [(0o1777, []), (0o755, ["Documents"])], ids=["like /tmp", "like a home"])
def test_an_open_folder_with_other_uses_is_refused_and_left_alone(store, mode, inside):
    for folder in (store.folder, *(store.folder / name for name in inside)):
        folder.mkdir()
    store.folder.chmod(mode)
    with pytest.raises(StoreError, match="chmod 700"), store.open("s"):
        pass
    assert (store.folder.stat().st_mode & 0o7777, os.listdir(store.folder)) == (mode, inside)
    store.folder.chmod(0o700)
    assert write(store)


def test_any_id_gets_a_file_of_its_own_inside_the_folder(store, tmp_path):
    ids = ["x", "../x", "/x", "x/..", ".", "", "x.db", "x\n", "a\0", "\ud800", "\ud801", "é", "a" * 300, "-x"]
    for number, name in enumerate(ids):
        write(store, name, str(number))
    assert [summaries(store, name) for name in ids] == [[str(number)] for number in range(len(ids))]
    assert sorted(summaries(store, name)[0] for name in store.recent()) == sorted(map(str, range(len(ids))))
    assert os.listdir(tmp_path) == ["state"] and len(list(store.folder.glob("sessions/*.db"))) == len(ids)


def test_a_failed_event_changes_nothing_but_leaves_a_gap(store):
    write(store)
    with pytest.raises(ZeroDivisionError), store.open("s", "another event") as record:
        record.append(Entry(2, 1.0, "result", "lost"))
        raise ZeroDivisionError
    with store.open("s") as record:
        assert (record.summary.steps, "was stopped" in record.gap) == (1, True)


def test_the_same_event_coming_again_leaves_no_gap(store):
    with pytest.raises(ZeroDivisionError), store.open("s", "event"):
        raise ZeroDivisionError
    write(store)
    with store.open("s") as record:
        assert record.gap == ""


def test_a_gap_is_seen_by_a_reader_and_outlasts_a_writer_that_ignores_it(store):
    write(store)
    (marker := store.folder / "sessions/s.missed").touch()
    with store.view("s") as record:
        assert record.gap
    write(store)
    with store.open("s") as record:
        assert record.gap and not marker.exists()


def test_pruning_takes_what_is_older_than_the_ttl_and_nothing_else(store):
    write(store, "new")
    expected, sessions = files_in(store), store.folder / "sessions"
    write(store, "old")
    leftovers = [
        "sessions/a.db.damaged-1",
        "index.db.damaged-1",
        "key.damaged-1",
        "sessions/a.db.0f.draft",
        "key.draft",
    ]
    age(31, sessions / "old.db", *(store.folder / name for name in leftovers))
    age(31, sessions / "stray.missed", sessions / "stray.lock", sessions / "other.busy", sessions / "never.lock")
    age(31, store.folder / "key", store.folder / "notes.draft", sessions / "new.lock")
    age(29, sessions / "b.db.damaged-2", sessions / "recent.missed")
    store.prune(30 * DAY)
    kept = {"notes.draft", "b.db.damaged-2", "recent.missed"}
    assert files_in(store) - {"index.db-journal"} == (expected | kept) - {"index.db-journal"}
    assert [hold.id for hold in store.find_hold("hold-")] == ["hold-new"]


def test_a_session_whose_latest_event_left_only_a_marker_is_kept(store):
    write(store)
    age(31, store.folder / "sessions/s.db")
    age(1, store.folder / "sessions/s.missed")
    store.prune(30 * DAY)
    assert store.has("s")


def test_a_label_lasts_as_long_as_its_file(store, tmp_path):
    write(store)
    for path in (tmp_path, tmp_path / "gone"):
        store.labels.set(path.as_posix(), Label(secret="a key"))
    store.prune(DAY)
    assert [store.labels.own(path.as_posix()) == UNLABELLED for path in (tmp_path, tmp_path / "gone")] == [False, True]


def test_pruning_is_done_at_most_once_an_hour(store):
    write(store)
    store.prune(DAY)
    age(2, store.folder / "sessions/s.db")
    store.prune(DAY)
    assert store.has("s")


def test_each_file_carries_the_format_and_a_newer_one_is_not_touched(store):
    write(store)
    store.close()
    for path in store.folder.rglob("*.db"):
        with closing(sqlite3.connect(path)) as connection:
            assert connection.execute("PRAGMA user_version").fetchone() == (database.FORMAT,)
            connection.executescript(f"PRAGMA user_version = {database.FORMAT + 1}; PRAGMA journal_mode = WAL")
    newer = {path: path.read_bytes() for path in store.folder.rglob("*.db")}
    for use in (write, summaries, lambda store: store.find_hold("")):
        with pytest.raises(StoreError, match="newer guardhook"):
            use(store)
    store.prune(0)
    assert {path: path.read_bytes() for path in store.folder.rglob("*.db")} == newer


@pytest.mark.parametrize(
    ("secret", "shown"),
    [
        ("Tr0ub4dor&3", "run [secret] now"),
        ('Qu"ote\\d-2031', "run [secret] now"),
        ("summary", "run summary now"),
        ("sensitive", "run sensitive now"),
        ("12345678", "run 12345678 now"),
    ],
)
def test_scrubbing_spares_what_could_be_the_journals_own_words(store, secret, shown):
    write(store, summary=f"run {secret} now")
    with store.open("s") as record:
        record.scrub([secret])
    assert summaries(store) == [shown]


def test_scrubbing_never_splits_an_escape(store):
    write(store, summary="\nXy123456")
    with store.open("s") as record:
        record.scrub(["nXy123456"])
    assert summaries(store) == ["\nXy123456"]
