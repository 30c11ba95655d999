"""The worker never costs safety: whatever happens to it, the hook's answer is the same and is recorded once."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from guardhook import client, worker
from tests.support.hook_line import HookLine, call, eventually, is_alive, leak, permission, result, secret_read

pytestmark = pytest.mark.skipif(os.name != "posix", reason="there is no worker without Unix sockets")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PATIENT = "PICKUP_SECONDS = 30"  # so that a loaded machine does not make the hook decide alone
SAY_WHO = "raise GuardError('in the worker' if in_worker else 'alone')"


@pytest.fixture
def hook(tmp_path):
    with closing(HookLine(tmp_path)) as hook:
        hook.on_command("who-judges", SAY_WHO)
        yield hook


def by_worker(hook):
    return "in the worker" in permission(hook.run(call("who-judges", "probe")))[1]


def processes_of(hook):
    listing = subprocess.run(["ps", "-axww", "-o", "command="], capture_output=True, text=True).stdout
    return [row for row in listing.splitlines() if "worker.server" in row and str(hook.state) in row]


@pytest.mark.parametrize("state", ["state", "long/" * 40 + "é state"], ids=["short", "long"])
def test_the_first_hook_starts_it_and_stop_ends_it(tmp_path, state):
    with closing(HookLine(tmp_path, state)) as hook:
        hook.on_command("who-judges", SAY_WHO)
        assert not worker.status(hook.state).running
        pid = hook.start_worker()
        eventually(lambda: by_worker(hook))
        assert worker.stop(hook.state)
        eventually(lambda: not is_alive(pid))
        assert not worker.stop(hook.state)


@linux_only
def test_it_inherits_nothing_and_each_event_brings_its_own_variables(hook):
    hook.environ["GUARDHOOK_CONFIDENTIAL"] = "1"
    process = Path(f"/proc/{hook.start_worker()}")
    assert (process / "environ").read_bytes() == b""
    assert not [link for link in (process / "fd").iterdir() if "pipe:" in os.path.realpath(link)]
    assert hook.verdict(call("curl https://a.example/docs", "with")) == "ask"
    del hook.environ["GUARDHOOK_CONFIDENTIAL"]
    assert hook.verdict(call("curl https://a.example/docs", "without")) == "allow"


def test_a_folder_that_others_can_enter_is_not_used(hook):
    hook.start_worker()
    assert (hook.state / "worker").stat().st_mode & 0o777 == 0o700
    (hook.state / "worker").chmod(0o755)
    assert not by_worker(hook)
    (hook.state / "worker").chmod(0o700)
    eventually(lambda: by_worker(hook))


@pytest.mark.parametrize("side", ["in", "not in"], ids=["worker", "client"])
def test_each_side_refuses_another_user(hook, side):
    hook.patch(
        "client.py",
        "def peer_of(link, real=peer_of):\n"
        "    pid, user = real(link)\n"
        f"    return pid, user + ('guardhook.worker.server' {side} sys.modules)\n{PATIENT}",
    )
    assert [by_worker(hook), by_worker(hook)] == [False, False]


def test_a_config_edit_applies_to_the_next_event(hook):
    pid = hook.start_worker()
    assert hook.verdict(call("curl https://a.example/docs")) == "allow"
    hook.config.write_text('preset = "airgap"')
    assert hook.verdict(call("curl https://a.example/docs")) == "deny"
    assert hook.worker() == pid
    hook.config.write_text("hook.worker = false")
    assert not by_worker(hook)
    eventually(lambda: not is_alive(pid))
    assert not processes_of(hook)


def test_killed_between_events(hook):
    pid = hook.start_worker()
    hook.run(secret_read())
    os.kill(pid, signal.SIGKILL)
    assert hook.verdict(leak()) == "deny"
    assert hook.worker(other_than=pid)


@pytest.mark.parametrize("before", ["", "judged(case, event, store); "], ids=["before", "after"])
def test_killed_before_or_after_it_records_an_event(hook, before):
    hook.on_command("ghp", f"if in_worker: {before}os.kill(os.getpid(), signal.SIGKILL)")
    hook.patch("client.py", PATIENT)
    pid = hook.start_worker()
    assert hook.verdict(secret_read()) == "allow"
    pid = hook.worker(other_than=pid)
    assert hook.verdict(leak()) == "deny"
    hook.worker(other_than=pid)
    assert [entry.kind for entry in hook.entries()] == ["result", "call"]
    assert hook.marks() == {"sensitive"}


def test_hung_between_events(hook):
    hook.patch("worker/control.py", "_STARTING_SECONDS = 0")
    pid = hook.start_worker()
    os.kill(pid, signal.SIGSTOP)
    assert "not answering" in worker.status(hook.state).text
    assert [hook.verdict(secret_read()), hook.verdict(leak())] == ["allow", "deny"]
    hook.worker(other_than=pid)
    os.kill(pid, signal.SIGCONT)
    eventually(lambda: not is_alive(pid))
    assert len(hook.entries()) == 2


def test_hung_with_a_sessions_lock(hook):
    hook.on_command("ghp", "if in_worker: held = store.open('s'); held.__enter__(); time.sleep(600)")
    hook.patch("client.py", f"{PATIENT}\nANSWER_SECONDS = 0.5")
    pid = hook.start_worker()
    assert hook.verdict(leak()) == "deny"
    eventually(lambda: not is_alive(pid))


@pytest.mark.parametrize("module", ["client.py", "policy/rules.toml"])
def test_a_worker_from_another_version_leaves(hook, module):
    hook.patch("client.py", PATIENT)
    pid = hook.start_worker()
    hook.patch(module, "# changed")
    if module == "client.py":
        assert not by_worker(hook)
    eventually(lambda: not is_alive(pid))


def test_a_worker_from_another_installation_is_replaced(hook, tmp_path):
    pid = hook.start_worker()
    other = HookLine(tmp_path / "other")
    other.state = hook.state
    other.on_command("who-judges", "raise GuardError('the other')")
    other.patch("client.py", PATIENT)
    assert "the other" in permission(other.run(call("who-judges")))[1]
    assert hook.worker(other_than=pid)


def test_many_starters_leave_one_worker_and_lose_nothing(hook):
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(hook.verdict, [call("ls") for _ in range(8)])) == {"allow"}
    eventually(lambda: len(processes_of(hook)) == 1)
    assert [entry.step for entry in hook.entries()] == list(range(1, 9))


@pytest.mark.parametrize("size", [10, 1_200_000], ids=["small", "large"])
def test_a_slow_event_does_not_stall_another_session(hook, tmp_path, size):
    gate = tmp_path / "gate"
    wait = f"open({str(gate)!r}, 'w'); [time.sleep(0.02) for _ in iter(lambda: os.path.exists({str(gate)!r}), False)]"
    hook.on_command("slow-one", wait)
    hook.start_worker()
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(hook.verdict, result("slow-one", "a " * size, "slow"))
        try:
            eventually(gate.exists)
            assert (hook.verdict(leak()), slow.done()) == ("deny", False)
        finally:
            eventually(lambda: gate.unlink(missing_ok=True) or slow.done())
    assert len(hook.entries("slow")) == 1


@linux_only
def test_it_stays_small_after_a_large_event(hook):
    hook.patch("client.py", PATIENT)
    pid = hook.start_worker()
    hook.run(call("cat big.log"))
    hook.run(result("cat big.log", "GET /index.html 200\n" * 400_000 + secret_read()["tool_response"]["stdout"]))
    assert (hook.marks(), hook.verdict(leak()), hook.worker()) == ({"sensitive"}, "deny", pid)
    assert int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") < 60_000_000


def test_it_leaves_when_it_has_grown(hook):
    hook.on_command("grow", "globals()['kept'] = b'a' * 60_000_000")
    hook.patch("client.py", PATIENT)
    pid = hook.start_worker()
    assert hook.verdict(call("grow")) == "allow"
    eventually(lambda: not is_alive(pid))


def test_it_leaves_when_idle(hook):
    hook.patch("limits.py", "WORKER_IDLE_SECONDS = 1.5")
    pid = hook.start_worker()
    eventually(lambda: not is_alive(pid))


def test_it_leaves_when_the_state_folder_is_gone_and_does_not_bring_it_back(hook):
    assert hook.verdict(call("ls")) == "allow"
    assert processes_of(hook)
    shutil.rmtree(hook.state)
    eventually(lambda: not processes_of(hook))
    assert not hook.state.exists()


@pytest.mark.parametrize(
    "sandbox",
    [
        "vars(_socket).pop('AF_UNIX', None)",
        "def forbid(name, _):\n    if name.startswith('socket.'): raise PermissionError\nsys.addaudithook(forbid)",
    ],
    ids=["absent", "forbidden"],
)
def test_without_sockets_the_hook_decides_by_itself(hook, sandbox):
    hook.patch("client.py", f"import _socket\n{sandbox}")
    assert [hook.verdict(secret_read()), hook.verdict(leak())] == ["allow", "deny"]
    assert not processes_of(hook)


def test_garbage_on_its_socket_does_not_end_it(hook):
    pid = hook.start_worker()
    for garbage in (b"", b"\xff", b"N", b"[\x05"):
        link = client.connect(str(hook.state))
        link.sendall(garbage)
        link.close()
    assert hook.worker() == pid


def test_the_warm_path_loads_only_the_client(hook):
    hook.patch("client.py", PATIENT)
    hook.start_worker()

    def imported(line, data):
        done = subprocess.run(line.replace(" -S ", " -S -X importtime "), shell=True, input=data, capture_output=True)
        return {row.rpartition("|")[2].strip() for row in done.stderr.decode().splitlines()}

    bare = imported(f"'{sys.executable}' -I -S -c pass", b"")
    assert imported(hook.line(), b'{"hook_event_name": "Stop"}') - bare <= {"client", "_socket", "time", "marshal"}
