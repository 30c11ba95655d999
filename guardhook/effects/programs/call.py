"""One start of one program, and its arguments as its row reads them."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from guardhook.effects.model import NOTHING, Act, Data, Hazard
from guardhook.effects.programs.rows import Case, Role
from guardhook.effects.programs.trace import STANDARD_INPUT, Trace
from guardhook.effects.programs.values import joined, texts

_NO_ROW = Case()
_OFF = frozenset({"false", "none", "no", "0"})
_OPERAND_CHARACTERS = 300


class Call:
    def __init__(
        self, trace: Trace, words: Sequence[Data], cwd: str, variables: Mapping[str, Data], stdin: Data = NOTHING
    ) -> None:
        self.trace = trace
        self.words = words
        self.name = words[0].text.rpartition("/")[2] if words else ""
        self.cwd = cwd
        self.variables = variables  # those that the command itself has set
        self.stdin = stdin

        self.row = _NO_ROW
        self.command: list[str] = []  # the operands that chose the case
        self.options: dict[str, list[Data]] = {}  # a switch has no values
        self.given: list[tuple[tuple[Role, ...], list[Data]]] = []  # the same values, with their roles
        self.operands: list[Data] = []  # after `command`
        self.roles: dict[Role, list[Data]] = {}
        self.rest: list[Data] = []  # the arguments of the script or code that is run
        self.own_service = False  # the address lies within the row's service, and does not replace it

    def child(self, words: Sequence[Data], stdin: Data | None = None) -> "Call":
        return Call(self.trace, words, self.cwd, self.variables, self.stdin if stdin is None else stdin)

    def role(self, role: Role) -> list[Data]:
        return self.roles.get(role) or []

    def give(self, role: Role, *values: Data) -> None:
        self.roles.setdefault(role, []).extend(values)

    def has(self, *options: str) -> bool:
        return not self.options.keys().isdisjoint(options)

    def values(self, *options: str) -> list[Data]:
        return [value for option in options for value in self.options.get(option, ())]

    def value(self, *options: str) -> str:
        values = self.values(*options)
        return values[-1].text if values else ""

    def meets(self, conditions: Iterable[str]) -> bool:
        """Whether one of these is given: `-f`, or `--method=DELETE` with a glob for the value."""
        for condition in conditions:
            option, equals, pattern = condition.partition("=")
            values = self.options.get(option)
            if values is None:
                continue
            if equals:
                if any(fnmatchcase(value.text.lower(), pattern.lower()) for value in values):
                    return True
            elif (
                not (values and values[-1].text in _OFF and "dry" in option) and "--no" + option[1:] not in self.options
            ):
                return True
        return False

    def path(self, text: str) -> str:
        return self.trace.path(text, self.cwd)

    def read(self, *files: Data) -> Data:
        trace = self.trace
        return joined([self.stdin if f.text in STANDARD_INPUT else trace.content(f.text, self.cwd) for f in files])

    def hazard(self, rule: str, act: Act, words: Sequence[str]) -> None:
        operand = " ".join((self.name, *texts(self.words[1:])))[:_OPERAND_CHARACTERS]
        self.trace.add(Hazard(rule, operand, act, tuple(words)))
