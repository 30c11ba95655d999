"""Secrets that are known by their shape: provider tokens and private keys."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path

import msgspec
import tomli

from guardhook.content.randomness import looks_random
from guardhook.content.scanning import spans
from guardhook.content.secrets.model import Secret, Sighting
from guardhook.content.secrets.values import is_made_up
from guardhook.content.secrets.words import words_of

_KEY_HEADER = r"BEGIN [A-Z0-9 ]*PRIVATE KEY|Private-Lines: "
_KEY_LINE = r"[A-Za-z0-9+/]{40,}={0,2}"
_LAST_KEY_LINE = r"""([A-Za-z0-9+/]{2,39}={0,2})(?:[ \r"',+]*\n| +-----END)"""
_KEY_GAP = 300
"""Room between two lines of a key for a line number, a file name or the headers of an encrypted key."""


class TokenShape(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    phrase: str
    prefixes: tuple[str, ...]
    body: str
    example: str
    services: tuple[str, ...] = ()
    names: tuple[str, ...] = ()


class Providers(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    tokens: dict[str, TokenShape]
    services: dict[str, tuple[str, ...]]


@cache
def providers() -> Providers:
    return msgspec.convert(tomli.loads(Path(__file__).with_name("tokens.toml").read_text("utf-8")), Providers)


@cache
def provider_hosts() -> frozenset[str]:
    known = providers()
    return frozenset(chain(*known.services.values(), *(shape.services for shape in known.tokens.values())))


def services_of_name(name: str) -> tuple[str, ...]:
    """The places that a variable's name points to: github.com for GITHUB_TOKEN."""
    known = _services_by_word()
    return next((known[word] for word in words_of(name) if word in known), ())


def shaped_secrets(text: str, data: bytes) -> Iterator[Sighting]:
    """Tokens and private keys in `text`. `data` is the same text, narrowed."""
    done = 0
    for start, end in spans(_openings(), data):
        if start < done:
            continue
        opening = text[start:end]
        if opening.startswith(("BEGIN ", "Private-")):
            found, done = _private_key(text, end)
        else:
            found, done = _token(text, start, opening)
        if found:
            yield found


def _token(text: str, start: int, opening: str) -> tuple[Sighting | None, int]:
    """The token at `start`, if it is a real one, and how far the text was read."""
    kinds = _kinds_by_prefix()
    prefix = next(opening[:size] for size in range(len(opening), 0, -1) if opening[:size] in kinds)
    shape = providers().tokens[kinds[prefix]]
    match = re.compile(shape.body, re.ASCII).match(text, start + len(prefix))
    if not match:
        return None, start
    private, end = match.start(match.lastindex or 0), match.end()
    if is_made_up(text[private:end]) or not looks_random(text[private:end], expected=True):
        return None, end
    secret = Secret(kinds[prefix], text[start:end], services=shape.services, prefix=private - start)
    return Sighting(start, end, secret), end


def _private_key(text: str, position: int) -> tuple[Sighting | None, int]:
    """The key's lines, without whatever a viewer or a program's source put between them."""
    lines: list[re.Match[str]] = []
    pattern = re.compile(_KEY_LINE)
    while near := pattern.search(text, position, position + _KEY_GAP):
        line = pattern.match(text, near.start()) or near
        if "---END" in text[position : line.start()]:
            break
        position = line.end()
        if looks_random(line[0]):
            lines.append(line)
    if not lines:
        return None, position
    body, end = [line[0] for line in lines], lines[-1].end()
    footer = text.find("-----END", end, end + _KEY_GAP)
    if footer >= 0 and (last := re.compile(_LAST_KEY_LINE).search(text, end, footer + len("-----END"))):
        body.append(last[1])
        end = last.end(1)
    return Sighting(lines[0].start(), end, Secret("private_key", "\n".join(body))), end


@cache
def _kinds_by_prefix() -> dict[str, str]:
    return {prefix: kind for kind, shape in providers().tokens.items() for prefix in shape.prefixes}


@cache
def _openings() -> str:
    """One small pattern for all rows, so that a row's own is compiled only when its prefix turns up."""
    prefixes = "|".join(prefix.replace(".", r"\.") for prefix in sorted(_kinds_by_prefix(), key=len, reverse=True))
    return rf"\b(?:{prefixes})[\w+/.-]{{12}}|{_KEY_HEADER}"


@cache
def _services_by_word() -> dict[str, tuple[str, ...]]:
    shaped = {word: shape.services for shape in providers().tokens.values() for word in shape.names}
    return shaped | providers().services
