"""What a prompt asks for."""

import re
from collections.abc import Iterator

from msgspec import Struct

from guardhook.content.language import kinds_of_object, name_parts, sentences_in, stem, terms_in, vocabulary, words_in
from guardhook.patterns import lazy_pattern

ANYTHING = "*"
OTHER = "other"  # the act of a command whose verb is not in the vocabulary

_SLASH_COMMAND = lazy_pattern(r"\s*(?:<command-\w+>\s*)?/([\w:-]+)(?![\w/.])")
_CLAUSE_END = lazy_pattern(r",|\b(?:but|then|and then|instead)\b", re.IGNORECASE)
_PROHIBITS = lazy_pattern(r"\b(?:not|never|don.?t|avoid)\b", re.IGNORECASE)
_ASKS_ANSWER = lazy_pattern(r"(?!remind)\w+ (?:me|us)\b|remind (?:me|us) (?:wh|how)")
_SOFTENERS = frozenset({"do", "please", "and", "just", "also", "you", "must", "should", "let's", "lets", "so"})
_OPENERS = frozenset({"please", "can", "could", "would", "you", "just", "now", "and", "also", "so", "ok", "pls"})
_STARTS_OBJECT = frozenset({"the", "a", "an", "my", "our", "me", "it", "them", "up", "off", "out", "all", "that"})
_LONGEST_ASSENT = 12
_NEGATION_REACH = 4


class Wish(Struct, frozen=True):
    act: str
    verb: str  # as the user put it, stemmed; empty if the act only follows from what they asked for
    objects: frozenset[str]  # the terms of its sentence, or ANYTHING
    related: bool = False  # holds only for those objects
    specific: bool = False  # its verb is not one of everyday work, so it holds whatever the object is called


class Request(Struct, frozen=True):
    wishes: tuple[Wish, ...]
    forbidden: frozenset[str]  # acts
    terms: frozenset[str]
    go_ahead: bool  # a slash command, a yes or a pick: the work in hand goes on, and we cannot see what that is
    workflow: bool  # a slash command, whose steps outlast the next prompt
    hands_over: bool
    points_to: bool


def request_in(prompt: str) -> Request:
    known = vocabulary()
    slash = _SLASH_COMMAND.match(prompt)
    if slash:
        prompt = " ".join(name_parts(slash[1])) + " " + prompt[slash.end() :]
    wishes: list[Wish] = []
    forbidden: set[str] = set()
    for sentence in sentences_in(prompt):
        wishes += _wishes(sentence, forbidden)
    words, lowered = words_in(prompt), prompt.lower()
    wishes += _work(lowered)
    return Request(
        tuple(wish for wish in wishes if wish.verb or wish.act not in forbidden),
        frozenset(forbidden - {wish.act for wish in wishes if wish.verb}),
        frozenset(mentions(without_prohibitions(prompt))),
        bool(slash) or _assents(words),
        bool(slash),
        bool(re.search(known.hands_over, lowered, re.VERBOSE)),
        bool(re.search(known.points_to, lowered, re.VERBOSE)),
    )


def without_prohibitions(prompt: str) -> str:
    """A clause such as "never post to a.example" names no place to post to, and asks for no command."""
    if not _PROHIBITS.search(prompt):
        return prompt
    clauses = (clause for sentence in sentences_in(prompt) for clause in _CLAUSE_END.split(sentence))
    return "\n".join(clause for clause in clauses if not _forbids(words_in(clause[:60])))


def _forbids(words: list[str]) -> bool:
    """As "do not push" does; "the tests do not run" only fails to ask."""
    return _negated([word for word in words if word not in _SOFTENERS][:1]) and "forget" not in words


def _assents(words: list[str]) -> bool:
    picks = 0 < len(words) <= 2 and (len(words[-1]) == 1 or words == ["do", "it"])
    known = vocabulary()
    closes = not known.closing.isdisjoint(words) and words[0] not in ("yes", "go")
    return picks or (0 < len(words) <= _LONGEST_ASSENT and words[0] in known.assent and not closes)


def mentions(text: str) -> set[str]:
    """Its terms, the parts of compound ones, and the kinds of object that they are."""
    terms = terms_in(text)
    terms |= {stem(part) for term in terms if not term.isalnum() and "@" not in term for part in name_parts(term)}
    return terms | kinds_of_object(terms)


def _wishes(sentence: str, forbidden: set[str]) -> Iterator[Wish]:
    known = vocabulary()
    opening = words_in(sentence[:20])
    if not opening or (opening[0] in known.questions and sentence.rstrip().endswith("?")):
        return
    objects = frozenset(mentions(sentence))
    for clause in _CLAUSE_END.split(sentence):
        words = words_in(clause.replace("force-", "force "))
        forbids = _forbids(words) or "without" in words
        for index, word in enumerate(words):
            act = known.verbs.get(word) or (OTHER if _commands(words, index) else "read")
            if word == "drop" and "in" in words[index:]:
                continue  # "drop it in the channel" deletes nothing
            if act in ("read", "think") or (index and words[index - 1] in known.determiners):
                continue
            if word in known.answering and _ASKS_ANSWER.match(" ".join(words[index : index + 3])):
                continue
            if _negated(words[max(0, index - _NEGATION_REACH) : index]):
                if forbids:
                    forbidden.add(act)
                continue
            unnamed = words[index + 1 : index + 2] in ([], ["up"]) or words[index + 1] in known.pronouns
            unnamed = unnamed and len(words) - index <= 3
            yield Wish(
                act, stem(word), objects | {ANYTHING} if unnamed else objects, specific=word not in known.everyday
            )
            yield from (Wish(other, "", objects) for other in known.includes.get(act, ()))
            yield from (Wish(other, "", objects, related=True) for other in known.related.get(act, ()))


def _commands(words: list[str], index: int) -> bool:
    """Whether an unknown word stands as an imperative does: first in its clause, and straight before its object."""
    known = vocabulary()
    word, after = words[index], words[index + 1 : index + 2]
    if not after or not word.isalpha() or word in known.filler or word.endswith(("ing", "ed", "s", "ly")):
        return False
    return index <= 2 and _OPENERS.issuperset(words[:index]) and after[0] in _STARTS_OBJECT


def _work(prompt: str) -> Iterator[Wish]:
    for work in vocabulary().work:
        match = re.search(work.pattern, prompt)
        if match and not _negated(words_in(prompt[max(0, match.start() - 30) : match.start()])[-_NEGATION_REACH:]):
            yield from (
                Wish(act, "", frozenset(mentions(work.objects) | ({ANYTHING} & {work.objects})))
                for act in work.acts.split()
            )


def _negated(before: list[str]) -> bool:
    return not vocabulary().negations.isdisjoint(before) and "forget" not in before
