"""Running recorded events through the engine, in memory and with no access to the disk."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from guardhook.disk import NoDisk, home_of
from guardhook.engine import Engine
from guardhook.events import Event
from guardhook.policy.locations import protected_paths
from guardhook.policy.model import Policy
from guardhook.session.store import Store
from guardhook.verdicts import Outcome


class Playback:
    """File labels carry from one session to the next, as they would on one machine."""

    def __init__(self, store: Store, policy: Policy, config: Path | None, state: Path | None) -> None:
        self.store = store
        self._policy, self._config, self._state = policy, config, state
        self._own_home = Path.home().as_posix()
        self._cwd = ""
        self.engine = self._engine_for(self._own_home)

    def _engine_for(self, home: str) -> Engine:
        return Engine(self.store, NoDisk(home), protected_paths(self._config, self._state, home))

    def handle(self, event: Event) -> Outcome:
        if event.context.cwd != self._cwd:
            self._cwd = event.context.cwd
            if (home := home_of(self._cwd, self._own_home)) != self.engine.disk.home:
                self.engine = self._engine_for(home)
        return self.engine.handle(event, self._policy)

    def handle_all(self, events: Iterable[Event]) -> list[str]:
        """The ids of the sessions, in the order in which they began."""
        names = {}
        for event in events:
            self.handle(event)
            names[event.context.session_id] = True
        return list(names)


@contextmanager
def playback(policy: Policy, config: Path | None, state: Path | None) -> Iterator[Playback]:
    with closing(Store(None)) as store:
        yield Playback(store, policy, config, state)
