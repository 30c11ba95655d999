"""Everything that one event is judged against."""

from guardhook.content.paths import PathKind, holds_credentials, kinds_of
from guardhook.disk import Disk, absolute
from guardhook.events import Context
from guardhook.policy.model import Policy
from guardhook.session.approvals import LASTING, approved_rules
from guardhook.session.journal import Mark
from guardhook.session.labels import Labels
from guardhook.session.ledger import Ledger
from guardhook.session.state import Session
from guardhook.session.surroundings import SessionSurroundings


class Scene:
    def __init__(self, session: Session, context: Context, policy: Policy, disk: Disk, labels: Labels) -> None:
        self.session = session
        self.context = context
        self.policy = policy
        self.disk = disk
        self.labels = labels
        self.ledger = Ledger(session)
        self.surroundings = SessionSurroundings(session, disk, labels)
        if not session.state.project and context.cwd:
            start = self.locate(".")
            session.state.project = self.ledger.masked(disk.repository(start) or start)
            labels.adopt(session.state.project)
        self.project = session.state.project

    def has(self, mark: Mark) -> bool:
        return mark in self.session.record.summary.marks

    @property
    def steered(self) -> bool:
        """Whether the agent has read something that could be directing it."""
        return self.has(Mark.UNTRUSTED) or self.has(Mark.HOSTILE)

    def locate(self, path: str) -> str:
        return self.surroundings.resolve(absolute(path, self.context.cwd, self.disk.home))

    def kinds(self, path: str) -> frozenset[PathKind]:
        kinds = kinds_of(path, self.disk.home, self.project)
        if moved := self.disk.moved:
            return kinds | (kinds_of(path, moved.home, self.project) & {PathKind.CREDENTIAL})
        return kinds

    def holds_credentials(self, path: str) -> bool:
        return any(holds_credentials(path, disk.home) for disk in (self.disk, self.disk.moved) if disk)

    def short(self, path: str) -> str:
        """As a person in the project would write it."""
        if path.startswith(self.project + "/"):
            return path[len(self.project) + 1 :]
        return "~" + path[len(self.disk.home) :] if path.startswith(self.disk.home + "/") else path

    def quoted(self, path: str) -> str:
        """For use inside one of guardhook's own sentences, which a file's name must not be able to continue."""
        short = self.short(path)
        return short if len(short.split()) < 2 and '"' not in short else '"' + short.replace('"', "'") + '"'

    def approval(self, action: str, *, lasting: bool = False) -> tuple[str, tuple[str, ...]]:
        """The key under which a yes to this action is kept, and the rules that such a yes already answers."""
        key = LASTING * lasting + self.session.hash(action)
        return key, approved_rules(self.session, key)
