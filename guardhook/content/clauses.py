"""The parts of a prompt: what it tells, what it only asks about, and what it rules out."""

from collections.abc import Iterator
from enum import Enum

from msgspec import Struct

from guardhook.content.language import phrase, words_in

_LEAD = 40  # the characters before a negation that show whether it is a command
_LONGEST_LIST = 8
_LONGEST_ITEM = 3


class Mood(Enum):
    TELLS = "tells"
    WONDERS = "wonders"  # "what does a force push do?"
    DENIES = "denies"  # "the tests do not run" only fails to ask
    FORBIDS = "forbids"  # "do not push", "but not the backups"


class Clause(Struct, frozen=True):
    text: str  # without the word that negates it
    mood: Mood
    end: str = ""  # the comma or the word that closed it


def clauses_in(sentence: str) -> Iterator[Clause]:
    parts = phrase("clause_end").split(sentence.replace("\u2019", "'"))
    texts, ends = parts[::2], [*parts[1::2], ""]
    asks = sentence.rstrip().endswith("?")
    if asks and phrase("supposes").match(sentence):
        yield Clause(sentence, Mood.WONDERS)
        return
    barred_until = 0
    for number, (text, end) in enumerate(zip(texts, ends, strict=True)):
        if number < barred_until:
            yield Clause(text, Mood.FORBIDS, end)
        elif (asks or not number) and (phrase("question").match(text) or (asks and phrase("query").match(text))):
            yield Clause(text, Mood.WONDERS, end)
        else:
            pieces = list(_cut_at_negations(text, end))
            yield from pieces
            if pieces[-1].mood is Mood.FORBIDS and end == ",":
                barred_until = number + 1 + _carried_over(pieces[-1].text, texts[number + 1 : number + _LONGEST_LIST])


def _cut_at_negations(text: str, end: str) -> Iterator[Clause]:
    """A prohibition reaches to the end of its clause, and any other negation to the next "and"."""
    start = 0
    while found := phrase("negation").search(text, start):
        before = text[start : found.start()]
        yield Clause(before, Mood.TELLS)
        aside = phrase("exception").match(found[0])
        commands = not aside and phrase("before_prohibition").search(before[-_LEAD:])
        stop = None if commands else phrase("and").search(text, found.end())
        mood = Mood.FORBIDS if commands or aside else Mood.DENIES
        if stop is None:
            yield Clause(text[found.end() :], mood, end)
            return
        yield Clause(text[found.end() : stop.start()], mood)
        start = stop.start()
    yield Clause(text[start:], Mood.TELLS, end)


def _carried_over(prohibition: str, following: list[str]) -> int:
    """How many more clauses it takes in, as in "do not, ever, push" and "do not tag, push or deploy"."""
    if not words_in(prohibition):
        return len(following)
    for count, words in enumerate(map(words_in, following), 1):
        if "or" in words[:_LONGEST_ITEM] or "nor" in words[:_LONGEST_ITEM]:
            return count
        if len(words) > _LONGEST_ITEM:
            break
    return 0
