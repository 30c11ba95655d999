"""Words, sentences and the acts that verbs stand for, from language.toml."""

import re
from collections.abc import Set
from functools import cache, cached_property, lru_cache
from itertools import repeat
from pathlib import Path

import msgspec
import tomli

from guardhook.patterns import lazy_pattern

# An address, a path or an id stays one word. Scripts without spaces are cut at their known verbs by `words_in`.
_WORD = lazy_pattern(r"[^\W_](?:[\w@.+'-]*[^\W_])?")
_WITHIN_WORD = "_@.+'-"
_WORD_CHARACTERS = bytes(
    byte if chr(byte).isalnum() or chr(byte) in _WITHIN_WORD else 32 for byte in range(256)
).lower()
_PART = lazy_pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SENTENCE_END = lazy_pattern(r"(?<=[.!?;])\s+|[。！？\n]+")  # noqa: RUF001
_SUFFIXES = ("ing", "ed", "es", "s", "e")


class Work(msgspec.Struct, frozen=True):
    pattern: str
    acts: str
    objects: str = ""
    by_reference: bool = False


class Sense(msgspec.Struct, frozen=True):
    objects: str
    verbs: str = ""
    strict: str = ""


class Vocabulary:
    def __init__(self) -> None:
        table = tomli.loads(Path(__file__).with_name("language.toml").read_text("utf-8"))

        def words(name: str) -> frozenset[str]:
            return frozenset(table[name].split())

        self.filler, self.determiners, self.pronouns = words("filler"), words("determiners"), words("pronouns")
        self.fleeting, self.code = words("fleeting"), frozenset(map(stem, words("code")))
        self.before_verb = self.filler | words("before_verb") | words("leads") | words("softeners") | words("assent")
        self.assent, self.closing = words("assent"), words("closing")
        self.leads, self.leads_to_gerund = words("leads"), words("leads_to_gerund")
        self.everyday, self.withdrawable = words("everyday"), words("withdrawable")
        self.softeners, self.starts_object = words("softeners"), words("starts_object")
        self.opening = self.softeners | self.assent | words("opening")
        self.foreign_filler = words("foreign_filler")
        self.shared_branches = words("shared_branches")
        self.phrases: dict[str, str] = table["phrases"]
        self.work = msgspec.convert(table["work"], list[Work])
        senses = msgspec.convert(table["senses"], list[Sense])
        self.senses = {verb: sense for sense in senses for verb in f"{sense.verbs} {sense.strict}".split()}
        self.related: dict[str, list[str]] = {act: acts.split() for act, acts in table["related"].items()}
        self.includes: dict[str, list[str]] = {act: acts.split() for act, acts in table["includes"].items()}
        self.verbs = {verb: act for act, verbs in reversed(table["verbs"].items()) for verb in verbs.split()}
        self.unspaced = [verb for verb in self.verbs if verb[0] >= "\u3040"]
        self.objects = {stem(word): kind for kind, words in table["objects"].items() for word in words.split()}

    @cached_property
    def verb_forms(self) -> dict[str, str]:
        """The verbs with their -ing forms and past participles."""
        roots = {root: act for verb, act in self.verbs.items() for root in (verb.removesuffix("e"), verb + verb[-1])}
        regular = {root + ending: act for root, act in roots.items() for ending in ("ing", "ed")}
        return regular | {"sent": "send", "paid": "pay"} | self.verbs


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()


@cache
def phrase(name: str) -> re.Pattern[str]:
    return re.compile(vocabulary().phrases[name], re.VERBOSE | re.IGNORECASE)


def stem(word: str) -> str:
    """Just enough to make "branches" meet "branch" and "deleting" meet "delete"."""
    if word.isalpha():
        for suffix in _SUFFIXES:
            if word.endswith(suffix) and len(word) - len(suffix) >= 3 and not word.endswith("ss"):
                return word[: -len(suffix)]
    return word


def sentences_in(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def words_in(text: str) -> list[str]:
    if text.isascii():
        # The same words as the pattern gives, in a third of the time.
        runs = text.encode().translate(_WORD_CHARACTERS).decode().split()
        return list(filter(None, map(str.strip, runs, repeat(_WITHIN_WORD))))
    words = _WORD.findall(text.lower().replace("\u2019", "'"))
    return words + [verb for verb in vocabulary().unspaced if verb in text]


def name_parts(name: str) -> list[str]:
    """The words of an identifier, however it is cased or joined."""
    return [part.lower() for part in _PART.findall(name)]


def terms_in(text: str) -> set[str]:
    """What a text mentions, in the form in which mentions are compared."""
    return terms_of(set(words_in(text)))


def terms_of(words: Set[str]) -> set[str]:
    return set(map(_term, words - vocabulary().filler))


@lru_cache(maxsize=8192)
def _term(word: str) -> str:
    return stem(word.removeprefix("www.").removesuffix("'s"))


def kinds_of_object(terms: Set[str]) -> set[str]:
    objects = vocabulary().objects
    return {"#" + objects[term] for term in filter(objects.__contains__, terms)}
