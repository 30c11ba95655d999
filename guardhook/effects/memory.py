"""Remembers what a script does, since an agent runs the same one many times."""

import threading
from collections.abc import Callable, Hashable
from typing import TypeVar

from guardhook.effects.model import Data, Effects, Remote, Surroundings

_T = TypeVar("_T")
LONGEST = 64 * 1024  # characters of code in a reading that is kept
_READINGS = 32
_Answers = list[tuple[str, tuple[str, ...], object]]


class Witness:
    """The surroundings and the shell, with a note of every answer that they give."""

    def __init__(self, surroundings: Surroundings, run_shell: Callable[[str], Effects]) -> None:
        self.home = surroundings.home
        self.answers: _Answers = []
        self._surroundings = surroundings
        self._run_shell = run_shell

    @property
    def gave_code(self) -> bool:
        return any(question == "code" and answer for question, _, answer in self.answers)

    def resolve(self, path: str) -> str:
        return self._noted("resolve", self._surroundings.resolve, path)

    def glob(self, pattern: str) -> list[str]:
        return self._noted("glob", self._surroundings.glob, pattern)

    def code(self, path: str) -> str | None:
        return self._noted("code", self._surroundings.code, path)

    def downloaded(self, path: str) -> bool:
        return self._noted("downloaded", self._surroundings.downloaded, path)

    def remote(self, folder: str, name: str) -> Remote | None:
        return self._noted("remote", self._surroundings.remote, folder, name)

    def variable(self, name: str) -> Data | None:
        return self._noted("variable", self._surroundings.variable, name)

    def run_shell(self, command: str) -> Effects:
        return self._noted("run_shell", self._run_shell, command)

    def _noted(self, question: str, ask: Callable[..., _T], *arguments: str) -> _T:
        answer = ask(*arguments)
        self.answers.append((question, arguments, answer))
        return answer


class Memory:
    """An earlier reading stands only if every question that it asked still gets the same answer."""

    def __init__(self) -> None:
        self._readings: dict[Hashable, tuple[_Answers, Effects]] = {}
        self._lock = threading.Lock()

    def recall(self, key: Hashable, witness: Witness) -> Effects | None:
        if (reading := self._readings.get((key, witness.home))) is None:
            return None
        same = all(getattr(witness, question)(*arguments) == answer for question, arguments, answer in reading[0])
        witness.answers = []
        return reading[1] if same else None

    def keep(self, key: Hashable, witness: Witness, effects: Effects) -> None:
        if sum(len(answer) for _, _, answer in witness.answers if isinstance(answer, str | list)) > LONGEST:
            return
        with self._lock:
            self._readings[key, witness.home] = witness.answers, effects
            if len(self._readings) > _READINGS:
                del self._readings[next(iter(self._readings))]
