"""The one door to the file system, and the one spelling of a path.

A path is an absolute string with forward slashes (`C:/Users/x` on Windows). It may hold globs, NUL, lone surrogates or
U+FFFC for a part that could not be resolved; one that starts with U+FFFC could be anywhere. Nothing here raises.
"""

import os
import posixpath
import stat
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Protocol

from guardhook import limits

_UNKNOWN = "\ufffc"
_LONGEST_PATH = 4096
_GLOB_ENTRIES = 20_000  # folder entries that one pattern may look at
_GIT_SECONDS = 2.0
_PARENTS_OF_HOMES = ((2, ("home", "Users")), (3, ("var/home", "usr/home", "c/Users")), (4, ("mnt/c/Users",)))
# What these lead to depends on the process that asks, so following them here would describe the hook, not the call.
_PER_PROCESS = ("/dev/std", "/dev/fd/", "/proc/self/", "/proc/thread-self/")


class Disk(Protocol):
    @property
    def home(self) -> str: ...

    @property
    def moved(self) -> "Disk | None":
        """The disk as the agent's shell sees it, if that has another home. Both homes are guarded."""

    def resolve(self, path: str) -> str:
        """Normalised, with links followed, and in the letter case that the file system holds."""

    def glob(self, pattern: str) -> list[str]:
        """What a shell would expand the pattern to. Empty may mean only that nothing is known."""

    def exists(self, path: str) -> bool: ...

    def read_text(self, path: str) -> str | None:
        """None for anything but a readable regular file within the size limit."""

    def remote_url(self, folder: str, name: str) -> str | None:
        """Where a push to this remote of the repository around the folder goes."""

    def repository(self, folder: str) -> str | None:
        """The top of the git working tree around a folder."""

    def ignored(self, path: str) -> bool:
        """Whether git is known to leave the path out of `git add`."""


def absolute(path: str, cwd: str, home: str) -> str:
    """A path as a call spells it, in the one spelling. Links are not followed."""
    if _has_drive(cwd) or _has_drive(path):
        path, cwd = _from_windows(path), _from_windows(cwd)
    if path.startswith("~"):
        user, slash, rest = path[1:].partition("/")
        path = _home_of_user(user, cwd, home) + slash + rest
    elif not path.startswith(("/", _UNKNOWN)) and not _has_drive(path):
        path = f"{cwd}/{path}"
    return _normal(path)


def inside(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies under it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def has_glob(path: str) -> bool:
    return "*" in path or "?" in path or "[" in path


def home_of(cwd: str, default: str) -> str:
    """The home folder of whoever worked in `cwd`, for a recording made on another machine."""
    parts = _normal(cwd).split("/")
    if parts[1:2] == ["root"]:
        return "/root"
    for depth, parents in _PARENTS_OF_HOMES:
        if len(parts) > depth and "/".join(parts[1:depth]) in parents:
            return "/".join(parts[: depth + 1])
    return default


def _has_drive(path: str) -> bool:
    return path[1:2] == ":" and path[2:3] in ("/", "\\", "") and path[0].isascii() and path[0].isalpha()


def _from_windows(path: str) -> str:
    path = path.replace("\\", "/").removeprefix("//?/").removeprefix("/cygdrive")
    if path[:1] == "/" and path[2:3] in ("/", "") and path[1:2].isalpha():  # Git Bash
        return f"{path[1].upper()}:/{path[3:]}"
    return path


def _home_of_user(user: str, cwd: str, home: str) -> str:
    if user in ("", posixpath.basename(home)):
        return home
    if user == "root":
        return "/root"
    if user == "+":
        return cwd
    if user == "-":
        return _UNKNOWN
    if not user.replace("-", "_").replace(".", "_").isidentifier():
        return f"{cwd}/~{user}"  # such as an office program's `~$lock` file
    return f"{posixpath.dirname(home).rstrip('/') or '/home'}/{user}"


def _normal(path: str) -> str:
    if _has_drive(path):
        return f"{path[0].upper()}:" + _normal("/" + path[2:].replace("\\", "/"))
    if path[:1] == "/" and path[-1] != "/" and "//" not in path and "/." not in path and path[:6] != "/proc/":
        return path
    parts: list[str] = []
    for part in path.split("/"):
        if part == "..":
            # An unresolved part may be any number of folders deep, so its parent is just as unresolved.
            if parts and _UNKNOWN in parts[-1]:
                parts[-1] = _UNKNOWN
            elif parts:
                parts.pop()
        elif part == "root" and len(parts) == 2 and parts[0] == "proc":  # /proc/PID/root is the root again
            parts.clear()
        elif part not in ("", "."):
            parts.append(part)
    return ("" if path.startswith(_UNKNOWN) else "/") + "/".join(parts)


class NoDisk:
    """For recordings: it touches no disk, and knows only how to normalise."""

    moved = None

    def __init__(self, home: str) -> None:
        self.home = _normal(home)

    def resolve(self, path: str) -> str:
        return _normal(path)

    def glob(self, pattern: str) -> list[str]:
        return []

    def exists(self, path: str) -> bool:
        return False

    def read_text(self, path: str) -> str | None:
        return None

    def remote_url(self, folder: str, name: str) -> str | None:
        return None

    def repository(self, folder: str) -> str | None:
        return None

    def ignored(self, path: str) -> bool:
        return False


class RealDisk:
    def __init__(self, home: str, shell_home: str = "") -> None:
        self.home = self.resolve(home)
        moved = RealDisk(shell_home) if shell_home not in ("", home) else None
        self.moved: RealDisk | None = moved if moved and moved.home != self.home else None

    def resolve(self, path: str) -> str:
        path = _normal(path)
        if not _could_exist(path) or path.startswith(_PER_PROCESS):
            return path
        try:
            real = _normal(os.path.realpath(path))
        except (OSError, ValueError, RecursionError):
            return path
        # Windows' realpath gives the true case by itself; that of macOS, or of Linux on a Windows drive, does not.
        return _true_case(real) if sys.platform == "darwin" or real.startswith("/mnt/") else real

    def glob(self, pattern: str) -> list[str]:
        pattern = _normal(pattern)
        if not _could_exist(pattern) or _UNKNOWN in pattern:
            return []
        root, *parts = pattern.split("/")
        found = [root]
        budget = iter(range(_GLOB_ENTRIES))
        for part in parts:
            found = [match for folder in found for match in _expand(folder, part, budget)]
        if next(budget, None) is None:
            return []  # a partial answer would pass for the whole, and padding could hide a file
        return sorted({path for path in found if os.path.lexists(path)})

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def read_text(self, path: str) -> str | None:
        try:
            if not stat.S_ISREG(os.stat(path).st_mode):  # merely opening a device or a FIFO has effects
                return None
            with open(path, "rb", opener=_open_without_waiting) as file:
                content = file.read(limits.FILE_BYTES + 1) or b""
        except (OSError, ValueError):
            return None
        return content.decode("utf-8-sig", "replace") if len(content) <= limits.FILE_BYTES else None

    def repository(self, folder: str) -> str | None:
        folder = self.resolve(folder)
        if not _could_exist(folder):
            return None
        while folder:
            if os.path.lexists(f"{folder}/.git"):
                return folder
            folder = folder.rpartition("/")[0]
        return None

    def remote_url(self, folder: str, name: str) -> str | None:
        top = self.repository(folder)
        if top is None:
            return None
        settings = _git_section(self.read_text(f"{self._git_folder(top)}/config") or "", "remote", name)
        return settings.get("pushurl") or settings.get("url")

    def _git_folder(self, top: str) -> str:
        """In a worktree or a submodule `.git` is a file that points elsewhere, and worktrees share one config."""
        pointer = self.read_text(f"{top}/.git")
        folder = absolute(pointer.removeprefix("gitdir:").strip(), top, self.home) if pointer else f"{top}/.git"
        common = self.read_text(f"{folder}/commondir")
        return absolute(common.strip(), folder, self.home) if common else folder

    def ignored(self, path: str) -> bool:
        import shutil
        import subprocess

        top = self.repository(posixpath.dirname(path))
        # A repository can set the hook's environment, so PATH does not choose the program.
        git = shutil.which("git", path=_GIT_FOLDERS) if top else None
        if git is None:
            return False
        # The file monitor and a partial clone's lazy fetch are how a repository's config could run a program here.
        command = [git, "-c", "core.fsmonitor=", "check-ignore", "--quiet", "--", path]
        environment = {"HOME": self.home, "GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
        try:
            done = subprocess.run(
                command, cwd=top, env=environment, input=b"", capture_output=True, timeout=_GIT_SECONDS
            )
        except (OSError, ValueError, subprocess.TimeoutExpired):
            return False
        return done.returncode == 0


_GIT_FOLDERS = os.pathsep.join(
    ("C:/Program Files/Git/cmd",)
    if sys.platform == "win32"
    else ("/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin", "/run/current-system/sw/bin")
)


def _could_exist(path: str) -> bool:
    rooted = _has_drive(path) if sys.platform == "win32" else path.startswith("/")
    return rooted and len(path) <= _LONGEST_PATH


def _open_without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _names_in(folder: str) -> Iterator[str]:
    try:
        with os.scandir(folder + "/") as entries:
            yield from (entry.name for entry in entries)
    except (OSError, ValueError):
        return


def _expand(folder: str, part: str, budget: Iterator[int]) -> Iterator[str]:
    """The paths that one part of a pattern leads to from a folder."""
    from fnmatch import fnmatchcase

    if not has_glob(part):
        yield f"{folder}/{part}"
        return
    if part == "**":
        yield folder
    for _, name in zip(budget, _names_in(folder), strict=False):
        path = f"{folder}/{name}"
        if name.startswith(".") and not part.startswith("."):
            continue
        if part == "**" and not os.path.islink(path) and path.count("/") < limits.SHELL_DEPTH:
            yield from _expand(path, part, budget)
        elif name == part or fnmatchcase(name, part):  # a name such as `[id].tsx` also stands for itself
            yield path


def _true_case(path: str) -> str:
    """Each existing part as its folder spells it. A folder is listed only where letter case makes no difference."""
    done, *parts = path.split("/")
    for part in parts:
        if part.swapcase() != part and os.path.lexists(f"{done}/{part.swapcase()}"):
            part = _spelling(done, part)
        done = f"{done}/{part}"
    return done


@lru_cache(maxsize=1024)
def _spelling(folder: str, name: str) -> str:
    spellings = [each for each in _names_in(folder) if each.lower() == name.lower()]
    return spellings[0] if len(spellings) == 1 else name


def _git_section(config: str, section: str, name: str) -> dict[str, str]:
    """The first value of each key under `[section "name"]`."""
    values: dict[str, str] = {}
    wanted = False
    for line in map(str.strip, config.splitlines()):
        if line.startswith("["):
            header, _, line = line[1:].partition("]")
            kind, _, subsection = header.strip().partition(" ")
            wanted = kind.lower() == section and subsection.strip() == f'"{name}"'
        if wanted:
            key, _, value = line.partition("=")
            values.setdefault(key.strip().lower(), value.split(" #")[0].split(" ;")[0].strip().strip('"'))
    return values
