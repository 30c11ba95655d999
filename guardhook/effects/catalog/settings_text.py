"""What a change to a file of settings says, whether the whole file is known or only a fragment of it."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import tomli

from guardhook.effects.model import UNKNOWN
from guardhook.patterns import lazy_pattern

_HOOK_MARKS = ("launch.py", "guardhook hook", "guardhook' hook", 'guardhook" hook', "guardhook@", "/hooks/guardhook")
# A quoted text, a bare word, or a mark that gives them a role.
_TOKEN = lazy_pattern(r""""(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?|[^\s"'{}\[\],:=]+|[{}\[\],:=\n]""")
_DEEPEST = 16


class Entry(NamedTuple):
    """One value, in lower case. An item of a list has the keys of its list."""

    keys: tuple[str, ...]
    value: str


def parsed(text: str, path: str) -> object:
    """None if the text is not a whole, valid file."""
    try:
        return tomli.loads(text) if path.endswith(".toml") else msgspec.json.decode(text)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None


def entries(text: str, path: str) -> set[Entry]:
    document = parsed(text, path)
    return set(_walk(document, ()) if isinstance(document, dict) else _scan(text.lower()))


def _walk(value: object, keys: tuple[str, ...]) -> Iterator[Entry]:
    if isinstance(value, dict) and len(keys) < _DEEPEST:
        for key, item in value.items():
            yield from _walk(item, (*keys, key.lower()))
    elif isinstance(value, list) and not any(isinstance(item, list) for item in value):
        for item in value:
            yield from _walk(item, keys)
    else:
        yield Entry(keys, str(value).lower())


def _scan(text: str) -> Iterator[Entry]:
    """The entries of a fragment, of JSON with comments, or of git's config, under the keys that the text shows."""
    section: tuple[str, ...] = ()
    enclosing: list[tuple[str, ...]] = [()]
    for line in map(str.strip, text.splitlines()):
        if line.startswith(("//", "#", ";")):
            continue
        if line.startswith("[") and line.lstrip("[")[:1].isalpha():
            header, _, line = line.lstrip("[").partition("]")
            section = tuple(header.replace(".", " ").split()[:_DEEPEST])
        tokens = _TOKEN.findall(line)
        key: tuple[str, ...] = ()
        for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
            if token in ("{", "["):
                enclosing.append((enclosing[-1] + key)[-_DEEPEST:])
                key = ()
            elif token in ("}", "]", ","):
                key = ()
                if token != "," and len(enclosing) > 1:
                    enclosing.pop()
            elif following in (":", "=") and not key:
                key = (token.strip("\"'"),)
            elif token not in (":", "="):
                yield Entry(section + enclosing[-1] + key, token.strip("\"'"))


def switches_hooks_off(entry: Entry) -> bool:
    dotted = ".".join(entry.keys)
    if dotted.endswith(("disableallhooks", "allowmanagedhooksonly")):
        return entry.value not in ("false", UNKNOWN)
    if "hooksconfig.disabled" in dotted:
        return "guardhook" in entry.value
    switches = ("features.hooks", "features.codex_hooks", "hooksconfig.enabled")
    return entry.value == "false" and (dotted.endswith(switches) or dotted == "hooks" or "guardhook@" in dotted)


def registrations(text: str, path: str) -> set[str]:
    """One text for each place where guardhook is registered, which changes if anything about that place does."""
    document = parsed(text, path)
    if not isinstance(document, dict):
        return {line.strip(" \t,") for line in text.splitlines() if _names_hook(line)}
    found = set(_registered(document.get("hooks"), "hooks", 0))
    plugins = document.get("enabledPlugins")
    if isinstance(plugins, dict):
        found.update(name for name, enabled in plugins.items() if enabled and name.startswith("guardhook@"))
    return found


def _names_hook(text: str) -> bool:
    return "guardhook" in text and any(mark in text for mark in _HOOK_MARKS)


def _registered(value: object, context: str, depth: int) -> Iterator[str]:
    """The context takes in the event's name, and the plain values beside the hook: a matcher, a timeout."""
    if depth > _DEEPEST:
        return
    if isinstance(value, str) and _names_hook(value):
        yield context
    elif isinstance(value, list):
        for item in value:
            yield from _registered(item, context, depth + 1)
    elif isinstance(value, dict):
        plain = sorted((key, str(item)) for key, item in value.items() if not isinstance(item, dict | list))
        beside = f"{context}/{hash(tuple(plain))}"
        for key, item in value.items():
            yield from _registered(item, f"{beside}/{key}", depth + 1)
