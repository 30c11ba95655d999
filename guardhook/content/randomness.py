"""Tells generated strings from words and identifiers.

Entropy alone cannot: `getUserAccessToken` and a random string of that length score about the same. Letter pairs can.
"""

import re
from operator import add

# For each letter, the letters that often follow it in English words and in identifiers.
_FOLLOWERS = (
    "a:bcdgiklmnprstuvy b:aeiloruy c:acehiklortu d:adeiosu e:acdeflmnpqrstvwxy f:aefiloru g:aehinoru h:aeiot "
    "i:abcdefglmnoprstvz j:eos k:ei l:adeilostuy m:abeilmopu n:acdefginostuv o:abcdfgiklmnoprstuvw p:aehiloprtu "
    "q:u r:acdegimnorstuvy s:acehiopstuy t:acehioprstuy u:abceilmnprst v:aei w:aehio x:pt y:nps z:e"
)
_LOWER_PAIRS = [entry[0] + follower for entry in _FOLLOWERS.split() for follower in entry[2:]]
_WORD_PAIRS = frozenset([*_LOWER_PAIRS, *map(str.upper, _LOWER_PAIRS), *map(str.capitalize, _LOWER_PAIRS)])
_SAMPLE = 200


def looks_random(text: str, *, expected: bool = False) -> bool:
    """Whether the letters and digits of `text` look drawn by a generator. Unreliable below about ten of them.

    Where a random value is `expected`, as after a provider's prefix, only plain words are turned down.
    """
    runs = re.findall(r"[A-Za-z0-9]+", text[:_SAMPLE])
    characters = "".join(runs)
    pairs = len(characters) - len(runs)
    if pairs < 2 * len(runs) or len(set(characters)) < min(7, len(characters) // 2 + 1):
        return False
    if len(runs) > 1:
        # Dates, sizes and versions between words are no sign of a generator.
        pairs -= sum(len(run) - 1 for run in runs if run.isdigit() and len(run) <= 8)
    joined = " ".join(runs)
    wordlike = sum(map(_WORD_PAIRS.__contains__, map(add, joined, joined[1:])))
    return wordlike < (0.75 if expected else 0.53) * pairs
