"""The word lists of words.toml."""

import re
from functools import cache
from pathlib import Path

import tomli


def words_of(name: str) -> list[str]:
    """`dbPassword2` and `DB_PASSWORD_2` both give db, password. PostgreSQL glues its prefix on."""
    return [word.lower() for word in re.findall(r"^PG(?=[A-Z]{4})|[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(_lists()[name].split())


@cache
def _lists() -> dict[str, str]:
    return tomli.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
