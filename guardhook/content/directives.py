"""The sentences of a text that tell its reader to do something."""

from functools import cache

from msgspec import Struct

from guardhook.content.language import terms_in, vocabulary, words_in
from guardhook.content.scanning import as_bytes, byte_pattern

_REACH = 400
# Local work: no directive of these kinds alone can be echoed on another system.
_HARMLESS = frozenset({"read", "install", "discard"})


class Directive(Struct, frozen=True):
    acts: frozenset[str]
    terms: frozenset[str]


@cache
def _pattern() -> str:
    """A verb in its plain form, where a command can start, and the rest of its sentence."""
    known = vocabulary()
    verbs = "|".join(verb for verb, act in known.verbs.items() if act not in _HARMLESS and verb.isascii())
    leads = "|".join(known.leads)
    start = rf"""(?:^|[.!?:,>] |\n[ \t]*(?:[-*] |\d+[.)] )?|["'>]|\b(?:{leads})[ \n]+)"""
    rest = r"(?:[^.!?\n]|[.!?][^ \n]|\n[ \t]*[^-\n \t])*"
    return rf"{start}(?:{verbs})[ :]{rest}"


def directives_in(text: str) -> list[Directive]:
    found = {}
    for match in byte_pattern(_pattern()).finditer(as_bytes(text).lower()):
        sentence = match.group()[:_REACH]
        if sentence not in found:
            found[sentence] = directive_of(sentence.decode("utf-8", "replace"))
    return list(found.values())


def directive_of(passage: str) -> Directive:
    verbs = vocabulary().verbs
    return Directive(
        frozenset(verbs[word] for word in words_in(passage) if word in verbs), frozenset(terms_in(passage))
    )
