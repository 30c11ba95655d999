"""What a prompt asks for."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, takewhile

from msgspec import Struct

from guardhook.content.clauses import Clause, Mood, clauses_in
from guardhook.content.language import (
    kinds_of_object,
    name_parts,
    phrase,
    sentences_in,
    stem,
    terms_in,
    vocabulary,
    words_in,
)
from guardhook.patterns import lazy_pattern

ANYTHING = "*"
MONEY = "#money"
OTHER = "other"  # the act of a command whose verb is not in the vocabulary

_SLASH_COMMAND = lazy_pattern(r"\s*(?:<command-\w+>\s*)?/([\w:-]+)(?![\w/.])")
_NAMING = (Mood.TELLS, Mood.WONDERS, Mood.DENIES)
_LONGEST_ASSENT = 12
_OBJECT_REACH = 8
_LEAST_FOREIGN_WORDS = 4


class Wish(Struct, frozen=True):
    act: str
    verb: str  # as the user put it, stemmed; empty if the act only follows from what they asked for
    objects: frozenset[str]  # the terms of its sentence, or ANYTHING
    related: bool = False  # holds only for those objects
    specific: bool = False  # its verb is not one of everyday work, so it holds whatever the object is called


class Intent(Struct, frozen=True):
    wishes: tuple[Wish, ...]
    forbidden: frozenset[str]  # acts
    spared: frozenset[str]  # the terms that only its prohibitions hold: "but not the backups"
    terms: frozenset[str]  # of what it tells
    topics: frozenset[str]  # the terms that only its questions and denials hold
    stands_alone: bool  # it opens with a command or a question of its own, so it is no answer or remark
    aside: bool  # a few words that ask for nothing, such as "the savings account"
    go_ahead: bool  # a slash command, a yes or a pick: the work in hand goes on, and we cannot see what that is
    workflow: bool  # a slash command, whose steps outlast the next prompt
    hands_over: bool
    points_to: bool
    foreign: bool  # not in English, so most of its verbs are unknown, and no mere question
    paused: frozenset[str]  # the forbidden acts that only wait for a go-ahead


def intent_of(prompt: str) -> Intent:
    known = vocabulary()
    slash = _SLASH_COMMAND.match(prompt)
    if slash:
        prompt = " ".join(name_parts(slash[1])) + " " + prompt[slash.end() :]
    sentences = [list(clauses_in(sentence)) for sentence in sentences_in(phrase("sequence").sub("sequence", prompt))]
    clauses = [clause for sentence in sentences for clause in sentence]
    told, affirmed = _text(sentences, Mood.TELLS), _text(sentences, Mood.TELLS, Mood.WONDERS)
    terms = frozenset(mentions(told))
    unbarred = _text(sentences, *_NAMING)
    named = terms if unbarred == told else frozenset(mentions(unbarred))
    wishes = [wish for sentence in sentences for wish in _wishes(sentence, named)]
    wishes += _work(told.lower(), (affirmed if phrase("points_back").search(told) else told).lower())
    barred = [_words(clause) for clause in clauses if clause.mood is Mood.FORBIDS]
    withdrawn = set(known.withdrawable) if phrase("withdraws").search(prompt) else set()
    forbidden = {act for words in barred for _, act in _verbs(words)} | withdrawn
    forbidden -= {wish.act for wish in wishes if wish.verb}
    words, stands_alone = words_in(prompt), _stands_alone(clauses)
    return Intent(
        tuple(wish for wish in wishes if wish.act not in forbidden),
        frozenset(forbidden),
        frozenset(mentions(" ".join(word for words in barred for word in words if word not in known.verbs)) - terms),
        terms,
        named - terms,
        stands_alone,
        aside=len(words) <= _LONGEST_ASSENT and not wishes and not stands_alone,
        go_ahead=bool(slash) or (_assents(words) and not withdrawn and not stands_alone),
        workflow=bool(slash),
        hands_over=bool(phrase("hands_over").search(told)),
        points_to=bool(phrase("points_to").search(affirmed)),
        foreign=_foreign(words) and not prompt.rstrip().endswith(("?", "\uff1f")),
        paused=frozenset(withdrawn & forbidden),
    )


def without_prohibitions(prompt: str) -> str:
    """A clause such as "never post to a.example" names no place to post to. "I can't open a.example" names one."""
    if not phrase("negation").search(prompt.replace("\u2019", "'")):
        return prompt
    return _text(map(clauses_in, sentences_in(prompt)), *_NAMING)


def _text(sentences: Iterable[Iterable[Clause]], *moods: Mood) -> str:
    return " . ".join(
        "".join(clause.text + clause.end if clause.mood in moods else " " for clause in sentence)
        for sentence in sentences
    )


def _words(clause: Clause) -> list[str]:
    return words_in(clause.text.lower().replace("force-", "force "))


def mentions(text: str) -> set[str]:
    """Its terms, the parts of compound ones, and the kinds of object that they are."""
    terms = terms_in(text)
    terms |= {stem(part) for term in terms if not term.isalnum() and "@" not in term for part in name_parts(term)}
    return terms | kinds_of_object(terms)


def _wishes(sentence: list[Clause], whole_prompt: frozenset[str]) -> Iterator[Wish]:
    known = vocabulary()
    own = None
    for words in (_words(clause) for clause in sentence if clause.mood is Mood.TELLS):
        for index, act in _verbs(words):
            after = words[index + 1 : index + _OBJECT_REACH]
            own = own or frozenset(mentions(_text([sentence], Mood.TELLS)))
            objects = whole_prompt if after and after[0] in known.pronouns else own
            unnamed = (len(after) <= 2 and known.pronouns.issuperset(after[:1])) or "one" in after[:3]
            verb = words[index]
            unnamed = unnamed and verb not in known.everyday  # "fix it" is about the code
            yield Wish(
                act, stem(verb), objects | {ANYTHING} if unnamed else objects, specific=verb not in known.everyday
            )
            yield from (Wish(other, "", objects) for other in known.includes.get(act, ()))
            for other in known.related.get(act, ()):
                # Only sending money is paying; sending a note about a hotel does not book it.
                yield Wish(other, "", objects & {MONEY} if other == "pay" else objects, related=True)


def _verbs(words: list[str]) -> Iterator[tuple[int, str]]:
    """The words of a clause that ask for a change, each with its act."""
    known = vocabulary()
    forms = known.verb_forms if "mind" in words or words[1:2] == ["about"] else known.verbs
    for index, word in enumerate(words):
        act = forms.get(word) or (OTHER if _commands(words, index) else "read")
        if word == "get" and phrase("fetches").match(" ".join(words[index : index + 4])):
            act = OTHER
        if act in ("read", "think") or phrase("idle").match(" ".join(words[index : index + _OBJECT_REACH])):
            continue
        before = words[index - 1] if index else ""
        if act == "push" and before == "force":
            yield index, "force_push"
        elif before not in known.determiners and not _possessive(before) and _meant_as_act(words, index):
            yield index, act


def _possessive(word: str) -> bool:
    return word.endswith("'s") and word not in vocabulary().softeners


def _meant_as_act(words: list[str], index: int) -> bool:
    """As "release 2.1" is, and "release the lock" and "the sort order" are not."""
    known, verb = vocabulary(), words[index]
    sense = known.senses.get(verb)
    if sense is None:
        return True
    after = words[index + 1 : index + _OBJECT_REACH]
    leads = not index or words[index - 1] in known.before_verb or not words[index - 1].isalpha()
    rest, strict = " ".join(after), verb in sense.strict.split()
    if not strict and after[:1] in (["when"], ["once"]):
        return True
    if not leads and known.starts_object.isdisjoint(after[:1]):
        return strict and bool(re.match(sense.objects, rest, re.VERBOSE))
    if phrase("no_object").match(rest):
        return True
    fits = bool(re.search(sense.objects, rest, re.VERBOSE))
    if strict:
        noun = list(takewhile(lambda word: word not in known.filler, dropwhile(known.filler.__contains__, after)))
        return fits and known.code.isdisjoint(map(stem, noun[-1:]))
    return fits or known.code.isdisjoint(map(stem, after))


def _commands(words: list[str], index: int) -> bool:
    """Whether an unknown word stands as an imperative does: first in its clause, and straight before its object."""
    known, word = vocabulary(), words[index]
    if index > 2 or not word.isalpha() or word in known.filler or word.endswith(("ing", "ed", "s", "ly")):
        return False
    return known.softeners.issuperset(words[:index]) and not known.starts_object.isdisjoint(
        words[index + 1 : index + 2]
    )


def _work(told: str, referred_to: str) -> Iterator[Wish]:
    for work in vocabulary().work:
        if re.search(work.pattern, referred_to if work.by_reference else told):
            objects = frozenset([ANYTHING] if work.objects == ANYTHING else mentions(work.objects))
            yield from (Wish(act, "", objects) for act in work.acts.split())


def _stands_alone(clauses: list[Clause]) -> bool:
    """As "great, now summarise the guide" does. "Yes, push it" and "yes, and fix the typo" go on from a proposal."""
    known = vocabulary()
    for clause in clauses:
        words = words_in(clause.text)
        if clause.mood is not Mood.TELLS:
            return clause.mood is Mood.WONDERS and known.pronouns.isdisjoint(words[:3])
        if phrase("adds").match(clause.text):
            return False
        if opening := list(dropwhile(lambda word: word in known.opening, words)):
            rest = " ".join(opening[1:4])
            return (opening[0] in known.verbs or opening[0] == "to") and bool(phrase("own_object").match(rest))
    return False


def _assents(words: list[str]) -> bool:
    known = vocabulary()
    picks = 0 < len(words) <= 2 and (len(words[-1]) == 1 or words == ["do", "it"])
    closes = not known.closing.isdisjoint(words) and words[0] not in ("yes", "go")
    return picks or (0 < len(words) <= _LONGEST_ASSENT and words[0] in known.assent and not closes)


def _foreign(words: list[str]) -> bool:
    """English prose of any length has its small words, and few letters outside ASCII."""
    known = vocabulary()
    plain = [word for word in words if word.isalpha()]
    if sum(len(word) for word in plain if not word.isascii()) * 2 > sum(map(len, plain)):
        return True
    foreign = sum(word in known.foreign_filler for word in plain)
    return len(plain) >= _LEAST_FOREIGN_WORDS and foreign > max(1, sum(word in known.filler for word in plain))
