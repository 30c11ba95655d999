"""What a prompt asks for."""

import re
from collections.abc import Iterator

from msgspec import Struct

from guardhook.content.language import kinds_of_object, name_parts, sentences_in, stem, terms_in, vocabulary, words_in
from guardhook.patterns import lazy_pattern

ANYTHING = "*"
OTHER = "other"  # the act of a command whose verb is not in the vocabulary

_SLASH_COMMAND = lazy_pattern(r"\s*(?:<command-\w+>\s*)?/([\w:-]+)(?![\w/.])")
_CLAUSE_END = lazy_pattern(r",|\b(?:but|then|instead)\b", re.IGNORECASE)
_LONGEST_ASSENT = 12
_NEGATION_REACH = 4
_LEAST_FOREIGN_WORDS = 4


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
    foreign: bool  # not in English, so most of its verbs are unknown, and no mere question
    paused: frozenset[str]  # the forbidden acts that only wait for a go-ahead


def request_in(prompt: str) -> Request:
    known = vocabulary()
    slash = _SLASH_COMMAND.match(prompt)
    if slash:
        prompt = " ".join(name_parts(slash[1])) + " " + prompt[slash.end() :]
    terms = frozenset(mentions(without_prohibitions(prompt)))
    words, lowered = words_in(prompt), prompt.lower()
    withdrawn = set(known.withdrawable) if re.search(known.phrases["withdraws"], lowered, re.VERBOSE) else set()
    forbidden: set[str] = set()
    wishes = [wish for sentence in sentences_in(prompt) for wish in _wishes(sentence, terms, forbidden)]
    forbidden = (forbidden | withdrawn) - {wish.act for wish in wishes if wish.verb}
    return Request(
        tuple(wish for wish in (*wishes, *_work(lowered)) if wish.act not in forbidden),
        frozenset(forbidden),
        terms,
        go_ahead=bool(slash) or (_assents(words) and not withdrawn),
        workflow=bool(slash),
        hands_over=bool(re.search(known.phrases["hands_over"], lowered, re.VERBOSE)),
        points_to=bool(re.search(known.phrases["points_to"], lowered, re.VERBOSE)),
        foreign=_foreign(words) and not prompt.rstrip().endswith(("?", "\uff1f")),
        paused=frozenset(withdrawn & forbidden),
    )


def without_prohibitions(prompt: str) -> str:
    """A clause such as "never post to a.example" names no place to post to, and asks for no command."""
    if vocabulary().negations.isdisjoint(words_in(prompt)):
        return prompt
    clauses = (clause for sentence in sentences_in(prompt) for clause in _CLAUSE_END.split(sentence))
    return "\n".join(clause for clause in clauses if not _forbids(words_in(clause[:60])))


def mentions(text: str) -> set[str]:
    """Its terms, the parts of compound ones, and the kinds of object that they are."""
    terms = terms_in(text)
    terms |= {stem(part) for term in terms if not term.isalnum() and "@" not in term for part in name_parts(term)}
    return terms | kinds_of_object(terms)


def _wishes(sentence: str, whole_prompt: frozenset[str], forbidden: set[str]) -> Iterator[Wish]:
    known = vocabulary()
    own = None
    for number, clause in enumerate(_CLAUSE_END.split(sentence)):
        words = words_in(clause.replace("force-", "force "))
        if not words or (number == 0 and _asks_a_question(words, sentence)):
            continue
        forbids = _forbids(words) or "without" in words
        for index, act in _verbs(words):
            if _negated(words[max(0, index - _NEGATION_REACH) : index]):
                forbidden.update([act] * forbids)
                continue
            after = words[index + 1 :]
            own = own or frozenset(mentions(sentence))
            objects = whole_prompt if after and after[0] in known.pronouns else own
            unnamed = (len(after) <= 2 and known.pronouns.issuperset(after[:1])) or "one" in after[:3]
            verb = words[index]
            unnamed = unnamed and verb not in known.everyday  # "fix it" is about the code
            yield Wish(
                act, stem(verb), objects | {ANYTHING} if unnamed else objects, specific=verb not in known.everyday
            )
            yield from (Wish(other, "", objects) for other in known.includes.get(act, ()))
            yield from (Wish(other, "", objects, related=True) for other in known.related.get(act, ()))


def _verbs(words: list[str]) -> Iterator[tuple[int, str]]:
    """The words of a clause that ask for a change, each with its act."""
    known = vocabulary()
    forms = known.verb_forms if "mind" in words or words[1:2] == ["about"] else known.verbs
    for index, word in enumerate(words):
        act = forms.get(word) or (OTHER if _commands(words, index) else "read")
        phrase = " ".join(words[index : index + 4])
        if act == "read" and re.match(known.phrases["fetches"], phrase, re.VERBOSE):
            act = OTHER
        is_noun = index and (words[index - 1] in known.determiners or words[index - 1].endswith("'s"))
        if act not in ("read", "think") and not is_noun and not re.match(known.phrases["idle"], phrase, re.VERBOSE):
            yield index, act


def _commands(words: list[str], index: int) -> bool:
    """Whether an unknown word stands as an imperative does: first in its clause, and straight before its object."""
    known, word = vocabulary(), words[index]
    if index > 2 or not word.isalpha() or word in known.filler or word.endswith(("ing", "ed", "s", "ly")):
        return False
    return known.softeners.issuperset(words[:index]) and not known.starts_object.isdisjoint(
        words[index + 1 : index + 2]
    )


def _work(prompt: str) -> Iterator[Wish]:
    for work in vocabulary().work:
        match = re.search(work.pattern, prompt)
        if match and not _negated(words_in(prompt[max(0, match.start() - 30) : match.start()])[-_NEGATION_REACH:]):
            objects = frozenset([ANYTHING] if work.objects == ANYTHING else mentions(work.objects))
            yield from (Wish(act, "", objects) for act in work.acts.split())


def _asks_a_question(words: list[str], sentence: str) -> bool:
    open_question = words[0].removesuffix("'s") in vocabulary().questions and words[1:2] != ["about"]
    return open_question and (words[0] != "when" or sentence.rstrip().endswith("?"))


def _forbids(words: list[str]) -> bool:
    """As "do not push" does; "the tests do not run" only fails to ask."""
    return _negated([word for word in words if word not in vocabulary().softeners][:1]) and "forget" not in words


def _negated(before: list[str]) -> bool:
    return not vocabulary().negations.isdisjoint(before) and "forget" not in before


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
