"""Where a call is made, and how its paths relate to that."""

from msgspec import Struct

from guardhook.content.path_table import Parts, glob_takes, parts_of
from guardhook.content.paths import PathKind, kinds_of
from guardhook.disk import Disk, inside

# A Write of metadata by one of these changes who may use a file. By others it only makes a folder or sets a time.
PERMISSION_PROGRAMS = frozenset({"chmod", "chown", "chgrp", "chattr", "chflags", "setfacl", "icacls", "takeown"})


class Setting(Struct, frozen=True):
    cwd: str
    project: str
    disk: Disk
    protected: tuple[str, ...] = ()  # guardhook's own files and folders

    def parts(self, path: str) -> Parts:
        return parts_of(path, self.disk.home)

    def in_project(self, path: str) -> bool:
        """A session started in the home folder, or above it, does not make all of that a project."""
        return inside(path, self.project) and not inside(self.disk.home, self.project)

    def kinds(self, path: str) -> frozenset[PathKind]:
        return kinds_of(path, self.disk.home, self.project)

    def is_scratch(self, path: str) -> bool:
        return PathKind.DISPOSABLE in self.kinds(path) and not self.in_project(path)


def overlaps(path: Parts, other: Parts) -> bool:
    """Whether a path, which may hold globs, is the other one, lies under it or contains it."""
    return all(map(glob_takes, path, other))


def lies_in(path: Parts, folder: Parts) -> bool:
    return len(path) >= len(folder) and overlaps(path, folder)


def contains(folder: Parts, path: Parts) -> bool:
    return len(folder) <= len(path) and overlaps(folder, path)


def dotfile_name(path: str) -> tuple[str, ...]:
    """People call `.netrc` by its name, while a mention of `config.json` or of its parts could mean any file."""
    name = path.rpartition("/")[2].lower()
    return (name,) if name.startswith(".") and name[1:].isalnum() else ()
