"""Tells, from its words alone, that a piece of a script need not be read. Most of a test file is like that."""

import re
from collections.abc import Mapping
from functools import cache

from guardhook.effects.scripts.operations import COLLECTORS, PURE
from guardhook.effects.scripts.table import ApiTable
from guardhook.effects.scripts.trace import Trace
from guardhook.effects.scripts.values import Value

_WORD = re.compile(r"[\w$]+")
_DECLARATION = re.compile(r"\n[ \t]*(?:const|let) [^=;\n'\"`/]{1,200}=")
_ASSIGNMENT = re.compile(r"=(?<![=!<>]=)(?![=>])")
_PYTHON_STORE = re.compile(r"global|nonlocal|[.\]]\w{0,80} ?[+|]?=(?!=)")
_CHARACTERS_A_STEP = 100
_LOOKS = 200  # at values, for one piece of code


def is_idle(source: str, language: str, table: ApiTable, variables: Mapping[str, Value], trace: Trace) -> bool:
    """Whether the code can neither have an effect nor change a value that outlives it."""
    triggers = _triggers(table)
    pending: list[str | Value] = [source]
    seen: set[str] = set()
    for _ in range(_LOOKS):
        if not pending:
            return True
        item = pending.pop()
        trace.spend(len(item if isinstance(item, str) else item.items or item.fields) / _CHARACTERS_A_STEP)
        if isinstance(item, str):
            words = set(_WORD.findall(item)) - seen
            if not triggers.isdisjoint(words) or _stores(item, language):
                return False
            seen |= words
            pending += [variables[word] for word in words if word in variables]
        elif item.path or item.address or item.service or not triggers.isdisjoint(item.name.split(".")):
            return False
        elif item.function:
            if item.source is None:
                return False
            pending.append(item.source())
        else:
            pending += (*item.fields.values(), *(item.items or ()), *([item.owner] if item.owner else ()))
    return False


def _stores(source: str, language: str) -> bool:
    if language == "python":  # where look-alike letters spell the same name
        return not source.isascii() or bool(_PYTHON_STORE.search(source))
    return bool(_ASSIGNMENT.search(_DECLARATION.sub("", source)))


@cache
def _triggers(table: ApiTable) -> frozenset[str]:
    """A call that does more than pass values on cannot be reached without one of these words."""
    rows = [row for row in table.rows if row.does not in PURE]
    ends = [name.partition(".") for row in rows for name in row.names]
    return frozenset({"getattr", *COLLECTORS, *(rest if first in ("*", "Path") else first for first, _, rest in ends)})
