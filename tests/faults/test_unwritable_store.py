"""While the store takes no write, calls are held. What the agent read meanwhile is not forgotten afterwards."""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support.faulty_line import password_leak, password_read
from tests.support.hook_line import call


def require(command, what):
    if subprocess.run(command, shell=True, capture_output=True).returncode:
        pytest.skip(f"this machine does not let a test {what}")


def during(hook, *told):
    verdict, reason = hook.answer(call("ls"))
    notice = hook.notice(password_read())
    assert verdict == "ask"
    assert [words for words in told if words not in reason or words not in notice] == [], reason
    assert hook.verdict(call("rm -rf ~")) == "deny"


def afterwards(hook):
    assert hook.verdict(call("ls")) == "allow"
    verdict, reason = hook.answer(password_leak())
    assert (verdict, "could not be recorded" in reason, "new session" in reason) == ("ask", True, True)
    assert hook.verdict(password_leak("untouched")) == "allow"


def test_a_read_only_folder(hook, tmp_path):
    if os.geteuid() == 0:
        hook.wrapper = "setpriv --bounding-set=-dac_override --inh-caps=-dac_override"
        require(f"{hook.wrapper} true", "give up root's right to write anywhere")
    hook.begin()
    hook.run(call("ls"))
    subprocess.run(["chmod", "-R", "u-w", hook.state / "sessions"], check=True)
    during(hook, "Permission denied", "fix its permissions")
    subprocess.run(["chmod", "-R", "u+w", hook.state], check=True)
    afterwards(hook)
    assert os.listdir(tmp_path / "spare") == []


def test_a_quota_that_is_used_up(hook):
    import resource

    def limit_worker(size):
        if worker:
            resource.prlimit(worker, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    if hook.warm and not hasattr(resource, "prlimit"):
        pytest.skip("only Linux sets a limit on a running process")
    worker = hook.begin()
    hook.run(call("ls"))
    hook.wrapper = "ulimit -f 0;"
    limit_worker(0)
    during(hook, "cannot be written", "Free some space")
    hook.wrapper = ""
    limit_worker(resource.RLIM_INFINITY)
    afterwards(hook)


@pytest.fixture
def small_disk(hook, tmp_path):
    """A file system over the state folder, which only the hook's own mount namespace has."""
    hook.state.mkdir()
    mounted = f"unshare --mount sh -c 'mount -t tmpfs -o size=512k,nr_inodes=40,mode=700 none {hook.state} && %s'"
    require(mounted % "true", "mount in a namespace of its own")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen("exec " + mounted % "echo && exec cat", shell=True, **pipes) as holder:
        holder.stdout.readline()
        hook.wrapper = f"nsenter --mount --target {holder.pid}"
        yield Path(f"/proc/{holder.pid}/root{hook.state}")
        subprocess.run(f"{hook.wrapper} rm -rf {hook.state}/worker", shell=True)  # which makes the worker leave


@pytest.mark.parametrize("filler", ["cat /dev/zero > filler", "for n in $(seq 40); do : > filler$n; done"])
def test_a_full_disk(hook, small_disk, filler):
    hook.run(call("ls", "first"))
    assert (small_disk / "worker").exists() is hook.warm
    subprocess.run(filler, shell=True, cwd=small_disk, capture_output=True)
    during(hook, "Free some space")
    for path in small_disk.glob("filler*"):
        path.unlink()
    afterwards(hook)


def test_a_lock_that_is_never_released(hook):
    hook.patch("limits.py", "LOCK_SECONDS = 0.05")
    hook.begin()
    hook.run(call("ls"))
    with FileLock(lock := hook.state / "sessions/s.lock"):
        during(hook, lock.name, "End that process")
        assert hook.verdict(call("ls", "other")) == "allow"
    afterwards(hook)


def test_a_database_that_another_program_keeps_locked(hook):
    hook.patch("limits.py", "LOCK_SECONDS = 0.05")
    hook.begin()
    hook.run(call("ls"))
    with closing(sqlite3.connect(hook.state / "index.db", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        during(hook, "locked", "End that process")
    afterwards(hook)


def test_a_folder_that_belongs_to_everyone(hook):
    hook.begin()
    hook.state.mkdir(exist_ok=True)
    hook.state.chmod(0o1777)
    during(hook, "other users", "chmod 700")
    hook.state.chmod(0o700)
    afterwards(hook)
