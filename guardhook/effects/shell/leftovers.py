"""Decides whether the part of a command that did not parse could matter."""

from tree_sitter import Node

from guardhook.effects.model import Contact, Data, Delete, Effect, Hazard, Invoke, Read, Run, Unparsed, Write
from guardhook.effects.programs.apply import run_program
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.trace import Trace
from guardhook.effects.shell.syntax import text_of
from guardhook.patterns import lazy_pattern

_BOUNDARY = lazy_pattern(r"[;&|\n(){}`]|\b(?:then|do|else|elif|if|while|until|eval)\b")
_QUOTING = str.maketrans("", "", "'\"\\")
_REDIRECT_OUTSIDE = lazy_pattern(r">\s*(?:~|\$|\.\w|/(?!dev/null|tmp/))|/dev/(?:tcp|udp)/|\|\s*(?:\w*sh|python\S*)\b")
_QUOTED_CHARACTERS = 200


def report_unparsed(trace: Trace, root: Node, cwd: str) -> None:
    """Read each broken statement as bare commands, with quotes ignored, and see if any of them does something."""
    for statement in (root,) if root.type == "ERROR" else root.children:
        if statement.has_error and _could_matter(trace, text := text_of(statement), cwd):
            trace.add(Unparsed(text[:_QUOTED_CHARACTERS]))


def _could_matter(trace: Trace, text: str, cwd: str) -> bool:
    if _REDIRECT_OUTSIDE.search(text):
        return True
    with trace.aside() as effects:
        for fragment in _BOUNDARY.split(text.translate(_QUOTING)):
            words = fragment.split()
            start = next((at for at, word in enumerate(words) if "=" not in word and word != "!"), len(words))
            if words[start:]:
                run_program(Call(trace, [Data(word) for word in words[start:]], cwd, {}))
    return any(_matters(trace, effect) for effect in effects)


def _matters(trace: Trace, effect: Effect) -> bool:
    if isinstance(effect, Read):
        return trace.is_credential(effect.path)
    if isinstance(effect, Invoke):
        return effect.words[0] == "guardhook"
    return isinstance(effect, Contact | Delete | Hazard | Run | Write)
