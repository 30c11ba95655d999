"""Brace expansion: `a{b,c}` and `{1..3}`."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

from guardhook.patterns import lazy_pattern

Other = TypeVar("Other")

_TOKEN = lazy_pattern(r"([{},])")
_RANGE = lazy_pattern(r"(-?\d{1,18})\.\.(-?\d{1,18})(?:\.\.-?\d+)?$|([a-zA-Z])\.\.([a-zA-Z])$")
_NUMBERS = 4  # more numbers than this tell nothing new, so a longer range gives only its ends


def expand_braces(pieces: list[str | Other], spend: Callable[[int], None]) -> list[list[str | Other]]:
    """Only the strings among the pieces are unquoted text."""
    tokens: list[str | Other] = []
    for piece in pieces:
        tokens += filter(None, _TOKEN.split(piece)) if isinstance(piece, str) else [piece]
    done, pending = [], [tokens]
    while pending:
        word = pending.pop()
        spend(1 + (len(word) >> 4))
        if group := _first_group(word):
            start, end, choices = group
            spend(len(choices) * len(word) >> 6)
            pending += [[*word[:start], *choice, *word[end + 1 :]] for choice in reversed(choices)]
        else:
            done.append(word)
    return done


def _first_group(word: list[str | Other]) -> tuple[int, int, list[list[str | Other]]] | None:
    """The first group to close, which is an innermost one."""
    open_groups: list[list[int]] = []
    for at, token in enumerate(word):
        if token == "{":
            open_groups.append([at])
        elif token == "," and open_groups:
            open_groups[-1].append(at)
        elif token == "}" and open_groups:
            marks = [*open_groups.pop(), at]
            if len(marks) > 2:
                return marks[0], at, [word[left + 1 : right] for left, right in pairwise(marks)]
            inner = word[at - 1]
            if at == marks[0] + 2 and isinstance(inner, str) and (bounds := _RANGE.match(inner)):
                return marks[0], at, [[item] for item in _sequence(bounds)]
    return None


def _sequence(bounds: re.Match[str]) -> list[str]:
    if bounds[3]:
        low, high = sorted((ord(bounds[3]), ord(bounds[4])))
        return [chr(code) for code in range(low, high + 1)]
    low, high = sorted((int(bounds[1]), int(bounds[2])))
    return [str(number) for number in range(low, high + 1)] if high - low < _NUMBERS else [bounds[1], bounds[2]]
