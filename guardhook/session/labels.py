"""What is known of files, across sessions. A folder's label holds for all that is in it."""

import os
from fnmatch import fnmatchcase

import msgspec

from guardhook import limits
from guardhook.session.database import Table


class Label(msgspec.Struct, frozen=True, omit_defaults=True):
    """Each text says how the file came by that label, and is empty if it has not."""

    downloaded: str = ""  # the place that it came from
    secret: str = ""
    confidential: str = ""
    written: bool = False  # by a session, so that its code is followed when it is run
    steered: bool = False  # written after untrusted content
    wanted: bool = False  # downloaded from a place that the user named or trusts
    code: str | None = None  # its masked text, kept only when the file is not on this machine's disk
    time: float = 0.0

    def __or__(self, other: "Label") -> "Label":
        return Label(
            self.downloaded or other.downloaded,
            self.secret or other.secret,
            self.confidential or other.confidential,
            self.written or other.written,
            self.steered or other.steered,
            all(label.wanted for label in (self, other) if label.downloaded) and (self.wanted or other.wanted),
            self.code or other.code,
            max(self.time, other.time),
        )


UNLABELLED = Label()
_LABEL = msgspec.json.Decoder(Label)


def lineage(path: str) -> list[str]:
    """The path and every folder above it."""
    paths, path = [path], path[: limits.PATH_CHARACTERS]
    while path := path.rpartition("/")[0]:
        paths.append(path)
    return paths


class Labels:
    def __init__(self, table: Table) -> None:
        self._table = table

    def of(self, path: str) -> Label:
        label = UNLABELLED
        for stored in self._table.get_many(lineage(path)).values():
            label |= _LABEL.decode(stored)
        return label

    def within(self, path: str) -> dict[str, Label]:
        """The labelled files under a folder, or those that a glob matches."""
        stem = path.split("*")[0].split("?")[0].split("[")[0]
        if stem == path:
            return {name: _LABEL.decode(stored) for name, stored in self._table.items(path.rstrip("/") + "/")}
        return {
            name: _LABEL.decode(stored)
            for name, stored in self._table.items(stem)
            if fnmatchcase(name, path) or fnmatchcase(name, path + "/*")
        }

    def own(self, path: str) -> Label:
        stored = self._table.get(path)
        return _LABEL.decode(stored) if stored else UNLABELLED

    def set(self, path: str, label: Label) -> None:
        self._table.put(path, msgspec.json.encode(label))

    def forget(self, path: str) -> None:
        for name in (path, *(name for name, _ in self._table.items(path + "/"))):
            if self._table.get(name):
                self._table.delete(name)

    def adopt(self, project: str) -> None:
        """A clone in which the user starts a session is their workspace from then on."""
        for path, stored in self._table.get_many(lineage(project)).items():
            if (label := _LABEL.decode(stored)).downloaded:
                self.set(path, msgspec.structs.replace(label, downloaded=""))

    def prune(self, before: float) -> None:
        """A label lasts as long as its file."""
        for path, stored in self._table.items():
            if _LABEL.decode(stored).time < before and not os.path.lexists(path):
                self._table.delete(path)
