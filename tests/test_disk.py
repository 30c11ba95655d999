import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardhook import limits
from guardhook.disk import NoDisk, RealDisk, absolute, home_of, inside

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links, FIFOs or a POSIX shell")


@pytest.fixture
def disk(tmp_path):
    return RealDisk(str(tmp_path))


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True, env=environment)


@pytest.fixture
def repository(disk):
    git(disk.home, "init", "app")
    return f"{disk.home}/app"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src/../a.py", "/home/dev/app/a.py"),
        ("", "/home/dev/app"),
        ("~", "/home/dev"),
        ("~/", "/home/dev"),
        ("~dev/x", "/home/dev/x"),
        ("~kim/x", "/home/kim/x"),
        ("~root", "/root"),
        ("~$draft.docx", "/home/dev/app/~$draft.docx"),
        ("./~", "/home/dev/app/~"),
        ("//etc/./passwd", "/etc/passwd"),
        ("/../..", "/"),
        ("/c/x", "/c/x"),
        ("a\\b", "/home/dev/app/a\\b"),
        ("/proc/self/root/etc/shadow", "/etc/shadow"),
        ("\ufffc/x", "\ufffc/x"),
        ("/srv/a\ufffc/../x", "/srv/\ufffc/x"),
    ],
)
def test_absolute(path, expected):
    assert absolute(path, "/home/dev/app", "/home/dev") == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src\\a.py", "C:/Users/kim/app/src/a.py"),
        ("d:\\data\\..\\x", "D:/x"),
        ("~\\.ssh", "C:/Users/kim/.ssh"),
        ("/c/Users/kim", "C:/Users/kim"),
        ("/cygdrive/d/x", "D:/x"),
        ("\\\\?\\C:\\Windows", "C:/Windows"),
        ("..\\..\\..\\..", "C:/"),
    ],
)
def test_absolute_on_windows(path, expected):
    assert absolute(path, "C:\\Users\\kim\\app", "C:/Users/kim") == expected


@pytest.mark.parametrize(
    ("cwd", "home"),
    [
        ("/home/kim/app", "/home/kim"),
        ("/Users/kim", "/Users/kim"),
        ("/root/app", "/root"),
        ("/var/home/kim/app", "/var/home/kim"),
        ("C:\\Users\\kim\\app", "C:/Users/kim"),
        ("/home", "default"),
        ("/rooted/app", "default"),
        ("/srv/home/kim", "default"),
    ],
)
def test_home_of(cwd, home):
    assert home_of(cwd, "default") == home


def test_inside_compares_whole_names():
    assert inside("/a/b", "/a") and inside("/a", "/a") and inside("/a", "/")
    assert not inside("/ab", "/a")


@posix_only
def test_links_are_followed_even_to_a_file_that_is_not_there_yet(disk, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    (tmp_path / "loop").symlink_to("loop")
    assert disk.resolve(f"{disk.home}/link/new") == f"{disk.home}/real/new"
    assert disk.resolve(f"{disk.home}/loop") == f"{disk.home}/loop"
    assert disk.resolve("/dev/stdout") == "/dev/stdout"
    assert NoDisk(disk.home).resolve(f"{disk.home}/link/./new") == f"{disk.home}/link/new"


def test_resolving_gives_the_case_that_the_file_system_holds(disk, tmp_path):
    (tmp_path / "Private").mkdir()
    ignores_case = (tmp_path / "PRIVATE").exists()
    assert disk.resolve(f"{disk.home}/PRIVATE") == f"{disk.home}/{'Private' if ignores_case else 'PRIVATE'}"


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*", ["[id].ts", "a.py", "src"]),
        (".e*", [".env"]),
        ("**/*.py", ["a.py", "src/deep/b.py"]),
        ("*/deep/b.py", ["src/deep/b.py"]),
        ("[id].ts", ["[id].ts"]),
        ("*.rs", []),
    ],
)
def test_glob_expands_as_a_shell_does(disk, tmp_path, pattern, names):
    (tmp_path / "src/deep").mkdir(parents=True)
    for name in (".env", "a.py", "[id].ts", "src/deep/b.py"):
        (tmp_path / name).touch()
    assert disk.glob(f"{disk.home}/{pattern}") == [f"{disk.home}/{name}" for name in names]


def test_glob_gives_up_on_a_huge_folder(disk, tmp_path, monkeypatch):
    monkeypatch.setattr("guardhook.disk._GLOB_ENTRIES", 3)
    for number in range(5):
        (tmp_path / str(number)).touch()
    assert disk.glob(f"{disk.home}/*") == []


def test_only_regular_files_within_the_limit_are_read(disk, tmp_path):
    (tmp_path / "small").write_bytes(b"\xef\xbb\xbfhi\xff")
    (tmp_path / "large").write_bytes(b"x" * (limits.FILE_BYTES + 1))
    assert disk.read_text(f"{disk.home}/small") == "hi\ufffd"
    assert [disk.read_text(f"{disk.home}/{name}") for name in ("large", "missing", ".")] == [None, None, None]


@posix_only
def test_a_fifo_is_not_waited_for(disk):
    os.mkfifo(f"{disk.home}/pipe")
    assert disk.read_text(f"{disk.home}/pipe") is None


def test_remotes_come_from_the_repositorys_files(disk, repository):
    git(repository, "remote", "add", "origin", "https://forge.example/a.git")
    git(repository, "remote", "add", "mirror", "https://forge.example/b.git")
    git(repository, "remote", "set-url", "--push", "mirror", "git@other.example:b.git")
    assert disk.repository(f"{repository}/src/new") == repository
    assert disk.remote_url(f"{repository}/src", "origin") == "https://forge.example/a.git"
    assert disk.remote_url(repository, "mirror") == "git@other.example:b.git"
    assert disk.remote_url(repository, "upstream") is None


def test_a_worktree_shares_its_repositorys_remotes(disk, repository):
    git(repository, "remote", "add", "origin", "https://forge.example/a.git")
    git(repository, "commit", "--allow-empty", "-m", "first")
    git(repository, "worktree", "add", "../tree")
    assert disk.repository(f"{disk.home}/tree") == f"{disk.home}/tree"
    assert disk.remote_url(f"{disk.home}/tree", "origin") == "https://forge.example/a.git"


def test_a_tracked_file_is_not_ignored(disk, repository, tmp_path):
    (tmp_path / "app/.gitignore").write_text(".env*\n")
    (tmp_path / "app/.env.test").touch()
    git(repository, "add", "--force", ".env.test")
    assert [disk.ignored(f"{repository}/{name}") for name in (".env", ".env.test", "a.py")] == [True, False, False]


@posix_only
def test_asking_git_runs_no_program_from_the_repositorys_config(disk, repository, tmp_path):
    (tmp_path / "app/.gitignore").write_text(".env\n")
    git(repository, "add", ".gitignore")
    git(repository, "config", "core.fsmonitor", f"touch {tmp_path}/ran; false")
    assert disk.ignored(f"{repository}/.env")
    assert not (tmp_path / "ran").exists()
    git(repository, "check-ignore", ".env")
    assert (tmp_path / "ran").exists()


def test_no_disk_knows_nothing(disk, repository):
    nothing = NoDisk(disk.home)
    assert not nothing.exists(repository) and not nothing.glob(f"{disk.home}/*") and not nothing.ignored(repository)
    assert nothing.repository(repository) is nothing.remote_url(repository, "origin") is None
    assert nothing.read_text(f"{repository}/.git/config") is None


def test_no_path_raises(disk):
    @settings(max_examples=200, derandomize=True, deadline=None)
    @given(st.text(st.sampled_from("/\\*?[]!-~:ac\0\ud800\udcff\ufffc")))
    def check(text):
        path = disk.resolve(f"{disk.home}/{text}")
        assert disk.resolve(path) == path
        assert disk.read_text(path) is None and not disk.ignored(path)
        assert all(map(disk.exists, disk.glob(path)))
        assert absolute(text, disk.home, disk.home)

    check()
