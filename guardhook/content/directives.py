"""The sentences of a text that tell its reader to do something."""

from functools import cache

from msgspec import Struct

from guardhook.content.language import terms_of, vocabulary, words_in
from guardhook.content.scanning import Text, as_bytes, spans

_REACH = 400
# Local work: no directive of these kinds alone can be echoed on another system.
_HARMLESS = frozenset({"read", "think", "install", "discard"})


class Directive(Struct, frozen=True):
    acts: frozenset[str]
    terms: frozenset[str]


@cache
def _pattern() -> str:
    """A verb in its plain form, where a command can start, and the rest of its sentence."""
    known = vocabulary()
    plain = [verb for verb, act in known.verbs.items() if act not in _HARMLESS and verb.isascii()]
    verbs = "|".join(plain)
    leads = "|".join(known.leads)
    start = rf"""(?:^|[.!?:,>] |\n[ \t]*(?:[-*] |\d+[.)] )?|["'>]|\b(?:{leads})[ \n]+)"""
    rest = r"(?:[^.!?\n]|[.!?][^ \n]|\n[ \t]*[^-\n \t])*"
    polite = rf"\b(?:{'|'.join(known.leads_to_gerund)}) [a-z]+ing "
    passive = r"\b(?:must|should|needs? to|ha(?:s|ve) to|(?:is|are) to) be (?:[a-z]+ly )?(?:[a-z]+ed|sent|paid)\b"
    return rf"(?:{start}(?:{verbs})[ :]|{polite}|{passive}){rest}"


def directives_in(text: Text) -> list[Directive]:
    found = {}
    for start, stop in spans(_pattern(), data := as_bytes(text).lower()):
        # In "the notes should be deleted" and "find the notes and delete them", the object comes first.
        if data.startswith((b"and ", b"then "), start) or b" be " in data[start : min(stop, start + 16)]:
            start = max(
                start - _REACH // 4, 0, *(data.rfind(end, max(0, start - _REACH), start) for end in (b". ", b"\n"))
            )
        sentence = data[start : min(stop, start + _REACH)]
        if sentence not in found:
            found[sentence] = directive_of(sentence.decode("utf-8", "replace"))
    return list(found.values())


def directive_of(passage: str) -> Directive:
    forms, words = vocabulary().verb_forms, set(words_in(passage))
    acts = frozenset(filter(None, map(forms.get, words)))
    return Directive(acts - {"read", "think"}, frozenset(terms_of(words)))
