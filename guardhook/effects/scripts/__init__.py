"""What a script would do: Python by its syntax tree; JavaScript, Ruby, Perl and PHP by their tokens."""

import re
import sys
from collections.abc import Callable
from functools import cache

from guardhook.effects.memory import LONGEST, Memory, Witness
from guardhook.effects.model import NOTHING, Data, Effects, Surroundings
from guardhook.effects.scripts.flow import Flow
from guardhook.effects.scripts.operations import ACTIVE, WEIGHTY
from guardhook.effects.scripts.table import api_table
from guardhook.effects.scripts.trace import Trace

_IMPORTED = re.compile(r"\b(?:import|from) +(\w+)")
_SHORTEST_KEPT = 1000
_MEMORY = Memory()
_WORD = re.compile(r"\w+")


def script_effects(
    language: str,
    code: str,
    cwd: str,
    surroundings: Surroundings,
    run_shell: Callable[[str], Effects],
    stdin: Data = NOTHING,
    arguments: tuple[Data, ...] = (),
) -> Effects:
    """`language` is python, javascript (TypeScript too), ruby, perl or php. `arguments` follow the script's name."""
    witness, key = Witness(surroundings, run_shell), (language, code, cwd, stdin, arguments)
    if known := _MEMORY.recall(key, witness):
        return known
    trace = Trace(cwd, witness, witness.run_shell, stdin)
    trace.arguments = arguments
    flow = Flow(trace, api_table(language), language)
    effects = flow.follow(code, lambda text: _read(language, text, flow))
    if _SHORTEST_KEPT < len(code) < LONGEST - len(stdin.text):
        _MEMORY.keep(key, witness, effects)
    return effects


def _read(language: str, code: str, flow: Flow) -> None:
    if language == "python":
        _read_python(code, flow)
    else:
        _read_tokens(language, code, flow)


def _read_python(code: str, flow: Flow) -> None:
    plain = code.isascii() and sys.stdlib_module_names.issuperset(_IMPORTED.findall(code))
    if plain and not flow.variables and not _mentions(code, ACTIVE):  # in other text, look-alike letters spell names
        return
    from guardhook.effects.scripts.python import PythonReader, parse

    if tree := parse(code):
        PythonReader(flow, code).block(tree.body)
        return
    # A newer Python than ours may accept it.
    _read_tokens("python", code, flow)
    if _mentions(code, WEIGHTY):
        flow.trace.give_up(code)


def _read_tokens(language: str, code: str, flow: Flow) -> None:
    from guardhook.effects.scripts.reader import TokenReader

    TokenReader(flow, language).read(code)


def _mentions(code: str, operations: frozenset[str]) -> bool:
    words = set(_WORD.findall(code))
    return "getattr" in words or any(needed <= words for needed in _spellings(operations))


@cache
def _spellings(operations: frozenset[str]) -> set[frozenset[str]]:
    """For each Python call that has one of these operations, the words without which a script cannot reach it."""
    rows = (row for row in api_table("python").rows if row.does in operations)
    ends = ((name.partition(".")[0], name.rpartition(".")[2]) for row in rows for name in row.names)
    return {frozenset({last} if first in ("*", "Path") else {first, last}) for first, last in ends}
