"""A row with its cases laid over it, indexed for matching."""

from fnmatch import fnmatchcase
from functools import cached_property

from msgspec.structs import replace

from guardhook.effects.programs.rows import Case, Role
from guardhook.errors import ConfigError

_REPLACED = ("operands", "stdin", "single_dash", "act", "service", "hazard", "output", "hosts", "language", "handler")
# After one of these, the remaining arguments belong to something else.
_HANDS_OVER = frozenset({Role.COMMAND, Role.REMOTE_COMMAND, Role.SCRIPT, Role.SHELL})
_CACHED_ROWS = 4096


class Form:
    """One way to call a program, with all that it inherits."""

    def __init__(self, case: Case, parent: "Form | None" = None) -> None:
        self.case = case
        self._parent = parent
        self.pattern = [word.split("|") for word in case.command.split()]
        self.when = case.when.split()
        self.unless = case.unless.split()

    @cached_property
    def row(self) -> Case:
        if self._parent is None:
            return self.case
        inherited = self._parent.row
        fields = {name: getattr(inherited, name) for name in (*_REPLACED, "words") if getattr(self.case, name) is None}
        return replace(self.case, implied=inherited.implied | self.case.implied, **fields)

    @cached_property
    def options(self) -> dict[str, tuple[Role, ...]]:
        own: dict[str, tuple[Role, ...]] = {}
        for role, names in self.case.options.items():
            for name in names.split():
                own[name] = (*own.get(name, ()), role)
        if self._parent is None:
            return own
        return self._parent.options | own if own else self._parent.options

    @cached_property
    def leading_options(self) -> dict[str, tuple[Role, ...]]:
        """Before the subcommand, a letter means what it does to the program itself: `git -C dir log -C`."""
        if self._parent is None:
            return self.options
        return self.options | self._parent.leading_options

    @cached_property
    def variables(self) -> list[tuple[str, tuple[Role, ...]]]:
        return [(name[1:], roles) for name, roles in self.options.items() if name[0] == "$"]

    @cached_property
    def harmless(self) -> list[str]:
        return (self._parent.harmless if self._parent else []) + self.case.harmless.split()

    @cached_property
    def operands(self) -> list[tuple[Role, ...]]:
        try:
            return [tuple(map(Role, spec.removesuffix("...").split("+"))) for spec in self.row.operands or ()]
        except ValueError as error:
            raise ConfigError(f"In the operands of a [[programs]] row, {error}. See docs/programs.md.") from None

    @cached_property
    def repeated(self) -> int | None:
        return next((at for at, spec in enumerate(self.row.operands or ()) if spec.endswith("...")), None)

    @cached_property
    def handover(self) -> int | None:
        """The position of the operand after which nothing is an option of this program."""
        return next((at for at, roles in enumerate(self.operands) if _HANDS_OVER.intersection(roles)), None)

    @cached_property
    def _cases(self) -> tuple[dict[str, list["Form"]], list["Form"]]:
        by_word: dict[str, list[Form]] = {}
        general: list[Form] = []
        for form in (Form(case, self) for case in self.case.cases):
            if form.pattern and not any(mark in word for word in form.pattern[0] for mark in "*?["):
                for word in form.pattern[0]:
                    by_word.setdefault(word, list(general)).append(form)
            else:
                for forms in (general, *by_word.values()):
                    forms.append(form)
        return by_word, general

    def candidates(self, word: str) -> list["Form"]:
        """In their order, the cases that may apply when this is the next operand."""
        by_word, general = self._cases
        return by_word.get(word, general)

    def words_matched(self, words: list[str]) -> int | None:
        """How many of the operands `command` covers."""
        return _match(self.pattern, words, 0)


def _match(pattern: list[list[str]], words: list[str], at: int) -> int | None:
    for position, choices in enumerate(pattern):
        if choices == ["**"]:
            ends = (_match(pattern[position + 1 :], words, start) for start in range(at, len(words) + 1))
            return next((end for end in ends if end is not None), None)
        if at >= len(words):
            return None
        word = words[at]
        if word not in choices and not any(fnmatchcase(word, c) for c in choices if "*" in c or "?" in c or "[" in c):
            return None
        at += 1
    return at


_forms: dict[int, Form] = {}


def form_of(row: Case) -> Form:
    """Rows hold dicts and so cannot be hashed. A form keeps its row alive, which keeps the id unique."""
    if id(row) not in _forms:
        if len(_forms) >= _CACHED_ROWS:
            _forms.clear()
        _forms[id(row)] = Form(row)
    return _forms[id(row)]
