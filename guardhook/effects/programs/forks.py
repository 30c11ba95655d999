"""Code that starts processes without end."""

import re

from guardhook.effects.model import Act, Hazard
from guardhook.effects.programs.trace import Trace
from guardhook.patterns import lazy_pattern

_STOPS = lazy_pattern(r"\b(?:if|case|return|exit|test|for|while|exec)\b|\[")
_SIDE_BY_SIDE = lazy_pattern(r"(?<![&|>])[&|](?![&|>])")
_ENDLESS_LOOP = lazy_pattern(
    r"(?:while (?:true|:|\[ 1 \])|until false|for ?\(\( ?; ?; ?\)\))[\s;]{0,9}do\s([^;\n]*)&\s*done"
)
_FORK = r"(?:os\.|pcntl_|Process\.|__import__\(.os.\)\.)?fork(?: ?\(\))?"
_ENDLESS_FORK = (
    rf"(?m)(?:^|;)[ \t]{{0,40}}(?:{_FORK} (?:while (?:{_FORK}|1|true)|until 0)[ ;]{{0,9}}$"
    rf"|(?:while ?\(? ?(?:1|[Tt]rue|{_FORK}) ?\)?|loop|for ?\(;;\))"
    rf" ?(?:[:{{]|do)?\s{{0,40}}{_FORK}[ ;]{{0,9}}(?:\}}|end|\s{{0,40}}\Z))"
)


def note_recursion(trace: Trace, name: str, code: str) -> None:
    """For a function or a script that is found to start itself."""
    if _SIDE_BY_SIDE.search(code) and not _STOPS.search(code):
        _note(trace, name)


def note_loop(trace: Trace, loop: str) -> None:
    """A shell loop that does nothing but start a job in the background, and never waits."""
    if (body := _ENDLESS_LOOP.fullmatch(loop[:2000])) and not re.search(r"\b(?:wait|break|exit|read)\b", body[1]):
        _note(trace, loop[:80])


def note_script(trace: Trace, code: str) -> None:
    if "fork" in code and (found := re.search(_ENDLESS_FORK, code)):
        _note(trace, found[0].strip("; ")[:80])


def _note(trace: Trace, operand: str) -> None:
    trace.add(Hazard("destructive.fork_bomb", operand, Act.RUN, ("fork", "bomb")))
