"""The effects of one script, collected while it is read."""

from collections.abc import Callable

from msgspec.structs import replace

from guardhook import limits
from guardhook.effects.links import located
from guardhook.effects.model import NOTHING, UNKNOWN, Data, Effect, Effects, Surroundings, Unparsed
from guardhook.effects.scripts.values import Value, joined, sources

_QUOTED_CHARACTERS = 200
_STEP_CHARACTERS = 200  # count as one step, so that a single budget bounds both steps and text


class TooInvolved(Exception):
    """Reading the script would take more than its budget."""


class Trace:
    def __init__(
        self, cwd: str, surroundings: Surroundings, run_shell: Callable[[str], Effects], stdin: Data = NOTHING
    ) -> None:
        self.cwd = self.first_cwd = cwd
        self.surroundings = surroundings
        self.run_shell = run_shell
        self.stdin = stdin
        self.backslashes = False  # they separate folders, on any platform
        self.arguments: tuple[Data, ...] = ()
        self.read_code: Callable[[str], object] = lambda code: None  # for `eval` of text that is known
        self.via = ""  # the imported file that is being read
        self.printed: list[Data] = []
        self.downloads: dict[str, None] = {}
        self.socket: Data | None = None  # the other end of a raw connection
        self.offers_shell = False  # it starts a bare shell, or hands its standard streams over
        self._items: dict[Effect, None] = {}
        self._budget: float = limits.SCRIPT_STEPS

    def add(self, effect: Effect) -> None:
        self._items[replace(effect, via=self.via) if self.via and not effect.via else effect] = None

    def give_up(self, code: str) -> None:
        self.add(Unparsed(code[:_QUOTED_CHARACTERS]))

    def __contains__(self, effect: Effect) -> bool:
        return effect in self._items

    def charge(self, value: Value) -> Value:
        data = value.data
        self.spend(1 + len(data.files) + len(data.variables) + len(data.downloads) + len(data.text) / _STEP_CHARACTERS)
        return value

    def spend(self, steps: float) -> None:
        self._budget -= steps
        if self._budget < 0:
            raise TooInvolved

    def path(self, value: Value) -> str:
        text = value.path or value.text
        text = text.replace("\\", "/") if self.backslashes else text
        if not text or text.startswith(UNKNOWN):
            return text or UNKNOWN
        return located(text, self.cwd, self.surroundings.home, self.surroundings.resolve)

    def effects(self) -> Effects:
        """What came in from outside counts as shown, since the flow to a `print` is followed only so far."""
        outside = sources(self.stdin) + Data(downloads=tuple(self.downloads), computed=True)
        return Effects(tuple(self._items), joined([*self.printed, outside]))
