"""The machine as a session knows it: the disk, and what earlier calls did that the disk may not show."""

import msgspec

from guardhook import limits
from guardhook.disk import Disk, has_glob, inside
from guardhook.effects.model import UNKNOWN, Assign, Data, Remote, SetRemote
from guardhook.session.labels import Labels, lineage
from guardhook.session.ledger import Ledger
from guardhook.session.state import Session

TABLE = "surroundings"
_LINK_HOPS = 8


class SessionSurroundings:
    def __init__(self, session: Session, disk: Disk, labels: Labels) -> None:
        self.session = session
        self.disk = disk
        self.labels = labels
        self._resolved: dict[str, str] = {}
        self.home = (disk.moved or disk).home

    def resolve(self, path: str) -> str:
        if path not in self._resolved:
            self._resolved[path] = self._followed(path)
        return self._resolved[path]

    def _followed(self, path: str) -> str:
        path = self.disk.resolve(path)
        for _ in range(_LINK_HOPS if self.session.state.links else 0):
            link = next((link for link in self.session.state.links if (path + "/").startswith(link + "/")), None)
            if link is None or self.disk.exists(link):
                break
            path = self.disk.resolve(self.session.state.links[link] + path[len(link) :])
        return path

    def glob(self, pattern: str) -> list[str]:
        return self.disk.glob(pattern)

    def code(self, path: str) -> str | None:
        label = self.labels.of(path)
        if has_glob(path) or not (label.written or label.downloaded):
            return None
        return self.disk.read_text(path) or self.labels.own(path).code

    def downloaded(self, path: str) -> bool:
        return bool(self.labels.of(path).downloaded)

    def repository(self, folder: str) -> str:
        """A folder that cannot be resolved may be the project."""
        project = self.session.state.project
        return self.disk.repository(folder) or (project if inside(folder, project) or UNKNOWN in folder else folder)

    def remote(self, folder: str, name: str) -> Remote | None:
        for repository in lineage(self.repository(folder)):
            if stored := self.session.get(TABLE, f"remote {repository} {name}"):
                return Remote(stored.decode(), set_by_session=True)
        url = self.disk.remote_url(folder, name)
        return Remote(url) if url else None

    def variable(self, name: str) -> Data | None:
        stored = self.session.state.assigned and self.session.get(TABLE, f"variable {name}")
        return msgspec.json.decode(stored, type=Data) if stored else None

    def note_remote(self, remote: SetRemote) -> None:
        repository = self.repository(remote.repository)
        self.session.put(TABLE, f"remote {repository} {remote.name}", Ledger(self.session).masked(remote.url).encode())

    def note_variable(self, assign: Assign) -> None:
        masked, data = Ledger(self.session).masked, assign.data
        kept = Data(
            "", tuple(map(masked, data.files)), data.variables, data.credentials, tuple(map(masked, data.downloads))
        )
        self.session.put(TABLE, f"variable {assign.name}", msgspec.json.encode(kept))
        self.session.state.assigned = True

    def note_link(self, path: str, target: str) -> None:
        masked = Ledger(self.session).masked
        self.session.state.links[masked(path)] = masked(target)

    def note_made(self, path: str) -> None:
        self.session.note(TABLE, [f"made {path}"])

    def made(self, path: str) -> bool:
        """Whether the session itself created this, or a folder above it."""
        parts = path[: limits.PATH_CHARACTERS].split("/")
        return bool(self.session.noted(TABLE, ("made " + "/".join(parts[:end]) for end in range(2, len(parts) + 1))))

    def note_existing(self, path: str) -> None:
        """A recording has no disk to ask, so it learns which files were already there from the calls that used them."""
        parts = path.split("/")
        self.session.note(
            TABLE, ("seen " + "/".join(parts[:end]) for end in range(max(2, len(parts) - 2), len(parts) + 1))
        )

    def existed(self, path: str) -> bool:
        return self.disk.exists(path) or bool(self.session.noted(TABLE, [f"seen {path}"]))

    def note_secret_file(self, path: str) -> None:
        self.session.note(TABLE, [f"secret {path}"])

    def showed_secret(self, path: str) -> bool:
        """For a file that is not on this disk, and so cannot be read again."""
        return not self.disk.exists(path) and bool(self.session.noted(TABLE, [f"secret {path}"]))

    def note_delegated(self, prompt: str) -> None:
        self.session.note(TABLE, ["delegated " + " ".join(prompt.split())])

    def delegated(self, prompt: str) -> bool:
        return bool(self.session.noted(TABLE, ["delegated " + " ".join(prompt.split())]))
