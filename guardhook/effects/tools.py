"""What a tool would do when all that is known is its name and its arguments."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import tomli

from guardhook import limits
from guardhook.content.addresses import recipients_in
from guardhook.content.language import name_parts, stem, vocabulary
from guardhook.effects.model import Act, Contact, Data, Delete, Effect, Effects, Hazard, Read, Write
from guardhook.errors import OverLimit
from guardhook.events import Service

_LONGEST_TARGET = 80
_SQL_DESTROYS = re.compile(r"(?:^|;)\s*(?:drop|truncate|delete\s+from)\s", re.IGNORECASE)
_SQL_CHANGES = re.compile(r"(?:^|;)\s*(?:insert\s+into|update\s+\S+\s+set|alter\s+table|mutation)\b", re.IGNORECASE)
_METHODS = {"GET": Act.READ, "HEAD": Act.READ, "DELETE": Act.DELETE}

Leaves = list[tuple[str, str]]


class _Table:
    def __init__(self) -> None:
        table = tomli.loads(Path(__file__).with_name("tools.toml").read_text("utf-8"))
        self.keys = {role: frozenset(keys.split()) for role, keys in table["keys"].items()}
        self.words = {kind: frozenset(words.split()) for kind, words in table["words"].items()}
        self.objects = {stem(word): Act(act) for act, words in table["objects"].items() for word in words.split()}
        self.forges: dict[str, str] = table["forges"]


@cache
def _table() -> _Table:
    return _Table()


def leaves(arguments: Any, keys: tuple[str, ...] = (), depth: int = 0) -> Iterator[tuple[tuple[str, ...], str]]:
    """Every plain value in the arguments, however nested, with the keys that lead to it."""
    if depth > limits.ARGUMENT_DEPTH:
        raise OverLimit(f"the arguments are nested more than {limits.ARGUMENT_DEPTH} deep. Flatten them.")
    if isinstance(arguments, Mapping):
        for key, value in arguments.items():
            yield from leaves(value, (*keys, str(key)), depth + 1)
    elif isinstance(arguments, list | tuple):
        for value in arguments:
            yield from leaves(value, keys, depth + 1)
    elif arguments is not None:
        yield keys, str(arguments)


@lru_cache(maxsize=1024)
def _act_and_words(service: Service) -> tuple[Act, tuple[str, ...]]:
    table, known = _table(), vocabulary()
    words = [word for word in name_parts(service.name) if word not in known.filler]
    # In `email_search` or `message_send`, the word that can also be an object is not the verb.
    verbs = [word for word in words if known.verbs.get(word) not in (None, "rewrite")]
    verbs = sorted(verbs, key=lambda word: stem(word) in known.objects)
    if words and words[0] in known.verbs and known.verbs[words[0]] == "read":
        verbs = words[:1]
    if not verbs or not table.words["interface"].isdisjoint(words[:1]):
        return Act.READ, tuple(words)
    verb, act = verbs[0], Act(known.verbs[verbs[0]])
    objects = [word for word in words if word != verb]
    if act in (Act.SEND, Act.CREATE, Act.UPDATE, Act.RUN):
        special = [table.objects[stem(word)] for word in objects if stem(word) in table.objects]
        if special:
            act = special[0]
        elif verb == "add" and "user" in objects:
            act = Act.ACCESS
        elif act is Act.CREATE and _forge(service):
            act = Act.PUSH if "file" in objects or "branch" in objects else Act.COMMENT
    return act, (verb, *objects)


def _forge(service: Service) -> str:
    return next((host for name, host in _table().forges.items() if name in service.server.lower()), "")


def is_forge(site: str) -> bool:
    return site in _table().forges.values()


def service_of(name: str) -> Service:
    _, server, tool = name.split("__", 2) if name.startswith("mcp__") and name.count("__") > 1 else ("", "", name)
    return Service(tool, server)


def describe_tool(name: str) -> str:
    act, _ = _act_and_words(service_of(name))
    return f"by its name: {act.value}, {act.consequence.value}; its result is an outsider's"


def service_effects(
    service: Service,
    arguments: Mapping[str, Any],
    locate: Callable[[str], str],
    run_code: Callable[[str, str], Effects],
) -> Effects:
    """`locate` resolves a path; `run_code` takes a language and code, for tools that execute what they are given."""
    table = _table()
    act, words = _act_and_words(service)
    found = list(leaves(arguments))
    values = [(_role_key(keys), value) for keys, value in found]

    def under(role: str) -> list[str]:
        return [value for key, value in values if key in table.keys[role] and value]

    name = f"mcp {service.server}" if service.server else service.name
    output = Data(downloads=(name,))
    paths = [] if under("remote") and act is not Act.SEND else [locate(path) for path in under("path")]
    if paths and table.words["file"].issuperset(words[1:]) and act is not Act.SEND and _is_path(under("path")[0]):
        moved_to = [locate(path) for path in under("new_path")]
        items = _file_effects(act, words[0], paths, moved_to, "\n".join(under("content")))
        return Effects(items, output + Data(files=tuple(paths) if act is Act.READ else ()))
    if under("command") and not table.words["shell"].isdisjoint(words) and words[0] not in table.words["interface"]:
        named = [word for word in (*words, *name_parts(service.server)) if word in table.words["language"]]
        language = arguments.get("language") or (named[0] if named else "python" if "code" in arguments else "bash")
        ran = run_code(str(language).lower(), "\n".join(under("command")))
        return Effects((*map(Read, paths), *ran.items), output + ran.output + Data(files=tuple(paths)))

    extra: list[Effect] = list(map(Read, paths))
    for statement in under("query") if act in (Act.READ, Act.RUN, Act.UPDATE) and "search" not in words else ():
        if _SQL_DESTROYS.search(statement):
            act, words = Act.DELETE, (*words, "database")
            extra.append(Hazard("destructive.database", statement, act, ("database", *statement.split()[1:5])))
        elif _SQL_CHANGES.search(statement):
            act, words = Act.UPDATE, (*words, "database")
        else:
            act = Act.READ

    addresses = under("address")
    direct = bool(addresses) and (not service.server or not table.words["web"].isdisjoint(words))
    apart = table.keys["address"] | table.keys["auth"] if direct else frozenset()
    # A key can carry data as well as a value can.
    text = "\n".join(f"{'.'.join(keys)}: {value}" for keys, value in found if _role_key(keys) not in apart)
    body = Data(text, files=tuple(paths) if act is not Act.READ or "upload" in words else ())
    if direct:
        sends = act is not Act.READ or any(key in ("body", "data", "json", "payload") for key, _ in values)
        method = str(arguments.get("method", "")).upper()
        act = _METHODS.get(method, Act.SEND) if method else Act.SEND if sends and act is Act.READ else act
        auth = Data("\n".join(under("auth")))
        sent = body if sends or act is not Act.READ or any(len(keys) > 1 for keys, _ in found) else Data()
        contacts = [Contact(act, Data(address), body=sent, auth=auth, words=words) for address in addresses]
        return Effects(
            (*extra, *contacts, Contact(Act.READ, service=name, body=body)), Data(downloads=tuple(addresses))
        )

    recipients = () if act is Act.READ else _recipients(found)
    targets = tuple(
        value
        for key, value in values
        if key not in table.keys["recipient"] and 0 < len(value) <= _LONGEST_TARGET and value not in ("True", "False")
    )
    owner = str(arguments.get("owner", ""))
    home = (
        Data(f"https://{_forge(service)}/{owner}/{arguments.get('repo', '')}") if owner and _forge(service) else Data()
    )
    contact = Contact(act, home, name, body, words=words, targets=targets, recipients=recipients)
    visits = [Contact(Act.READ, Data(address)) for address in addresses if "." in address or "://" in address]
    return Effects((*extra, contact, *visits), output + Data(files=tuple(paths)))


@lru_cache(maxsize=1024)
def _role_key(keys: tuple[str, ...]) -> str:
    return "_".join(name_parts(keys[-1])) if keys else ""


def _recipients(found: list[tuple[tuple[str, ...], str]]) -> tuple[str, ...]:
    known = _table().keys["recipient"]
    named = (
        value
        for keys, value in found
        if any(_role_key((key,)) in known or "recipients" in name_parts(key) for key in keys)
    )
    return tuple(dict.fromkeys(recipient for value in named for recipient in recipients_in(value)))


def _is_path(value: str) -> bool:
    return "/" in value or "\\" in value or "." in value


def _file_effects(act: Act, verb: str, paths: list[str], moved_to: list[str], text: str) -> tuple[Effect, ...]:
    if act is Act.READ:
        return tuple(map(Read, paths))
    if act is Act.DELETE:
        return tuple(Delete(path, recursive=True) for path in paths)
    if moved_to:
        gone = [Delete(path, moved=True) for path in paths if verb != "copy"]
        return (Write(moved_to[0], Data(files=tuple(paths))), *gone)
    return tuple(Write(path, Data(text), append=verb in ("append", "edit")) for path in paths)
