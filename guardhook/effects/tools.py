"""What a tool would do when all that is known is its name and its arguments."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import tomli

from guardhook import limits
from guardhook.content.addresses import recipients_in
from guardhook.content.language import name_parts, stem, vocabulary
from guardhook.effects.model import (
    NOTHING,
    Act,
    Consequence,
    Contact,
    Data,
    Delete,
    Effect,
    Effects,
    Hazard,
    Read,
    Write,
)
from guardhook.errors import OverLimit
from guardhook.events import Service
from guardhook.patterns import lazy_pattern

_LONGEST_TARGET = 80
_SQL_START = r"(?im)(?:^|[;(]|\*/)[ \t]*"
_SQL_DESTROYS = lazy_pattern(_SQL_START + r"(?:drop|truncate|delete\s+from)\s")
_SQL_CHANGES = lazy_pattern(_SQL_START + r"(?:insert\s+into|update\s+\S+\s+set|alter\s+table|mutation)\b")
# What tells a statement from a search for "truncate a string".
_SQL_SHAPE = lazy_pattern(
    _SQL_START + r"(?:(?:(?:drop|truncate)\s+(?:table|database|schema|view|index)(?:\s+if\s+exists)?|delete\s+from)"
    r"\s+[\w.]+\s*(?:[;,]|$|where\b|cascade\b)|truncate\s+[\w.]+\s*(?:;|cascade\b)|update\s+\S+\s+set\s+\S+\s*="
    r"|insert\s+into\s+[\w.]+\s*(?:\(|values|select)|alter\s+table\s+\S+\s+(?:add|drop|alter|rename)\b"
    r"|mutation\b[\w ]{0,80}[({])"
)
_WHO = frozenset({"recipient", "recipients", "payee"})
_METHODS = {"GET": Act.READ, "HEAD": Act.READ, "DELETE": Act.DELETE}


class _Table:
    def __init__(self) -> None:
        table = tomli.loads(Path(__file__).with_name("tools.toml").read_text("utf-8"))
        self.keys = {role: frozenset(keys.split()) for role, keys in table["keys"].items()}
        self.words = {kind: frozenset(words.split()) for kind, words in table["words"].items()}
        self.objects = {stem(word): Act(act) for act, words in table["objects"].items() for word in words.split()}
        self.ambiguous = {verb: frozenset(map(stem, words.split())) for verb, words in table["ambiguous"].items()}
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
    verb = _verb(service, words)
    if not verb:
        return Act.READ, tuple(words)
    act = Act(known.verbs[verb])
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


def _verb(service: Service, words: list[str]) -> str:
    table, known, parts = _table(), vocabulary(), name_parts(service.name)
    named = {stem(word) for word in (*words, *name_parts(service.server))}
    verbs = [
        word
        for word in words
        if known.verbs.get(word) not in (None, "rewrite", "think")
        and (word not in table.ambiguous or len(words) == 1 or named & table.ambiguous[word])
    ]
    if not verbs:
        return ""
    decisive = [verb for verb in verbs if verb in table.words["decisive"]]
    if words[0] in table.words["interface"]:
        return decisive[0] if decisive else ""
    if known.verbs.get(words[0]) == "read":
        joined = [word for before, word in pairwise(parts) if before in table.words["joining"] and word in verbs]
        return words[-1] if words[-1] in decisive else (joined or words)[0]
    # In `email_search` or `message_send`, the word that can also be an object is not the verb.
    return min(verbs, key=lambda word: stem(word) in known.objects)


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


class _Arguments:
    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self.given = arguments
        self.leaves = [(_plain_key(keys[-1]), keys, value) for keys, value in leaves(arguments)]

    def under(self, role: str) -> list[str]:
        return [value for key, _, value in self.leaves if key in _table().keys[role] and value]

    def text(self, *without: str) -> str:
        """A key can carry data as well as a value can."""
        apart = {key for role in without for key in _table().keys[role]}
        return "\n".join(f"{'.'.join(keys)}: {value}" for key, keys, value in self.leaves if key not in apart)

    def recipients(self) -> tuple[str, ...]:
        named = (value for _, keys, value in self.leaves if any(map(_names_recipients, keys)))
        return tuple(dict.fromkeys(recipient for value in named for recipient in recipients_in(value)))

    def targets(self) -> tuple[str, ...]:
        short = ((key, value) for key, _, value in self.leaves if 0 < len(value) <= _LONGEST_TARGET)
        return tuple(value for key, value in short if not _names_recipients(key) and value not in ("True", "False"))


@lru_cache(maxsize=1024)
def _plain_key(key: str) -> str:
    return "_".join(name_parts(key))


def _names_recipients(key: str) -> bool:
    return _plain_key(key) in _table().keys["recipient"] or not _WHO.isdisjoint(name_parts(key))


def service_effects(
    service: Service,
    given: Mapping[str, Any],
    locate: Callable[[str], str],
    run_code: Callable[[str, str], Effects],
) -> Effects:
    """`locate` resolves a path; `run_code` takes a language and code, for tools that execute what they are given."""
    kinds, arguments = _table().words, _Arguments(given)
    act, words = _act_and_words(service)
    if act in (Act.READ, Act.RUN) and not kinds["dispatch"].isdisjoint(words) and (chosen := arguments.under("action")):
        act, words = _act_and_words(Service(chosen[0][:_LONGEST_TARGET], service.server))
    name = f"mcp {service.server}" if service.server else service.name
    named = [] if arguments.under("remote") and act is not Act.SEND else arguments.under("path")
    paths = tuple(map(locate, named))
    output = Data(downloads=(name,), files=paths if act in (Act.READ, Act.RUN) else ())
    on_machine = not service.server or not kinds["machine"].isdisjoint(name_parts(service.server))

    if arguments.under("command") and _runs_code(act, words):
        spoken = [word for word in (*words, *name_parts(service.server)) if word in kinds["language"]]
        language = given.get("language") or (spoken[0] if spoken else "python" if "code" in given else "bash")
        ran = run_code(str(language).lower(), "\n".join(arguments.under("command")))
        # The sandbox may be somebody else's, and then the code itself leaves this machine.
        handed = () if on_machine else (Contact(Act.READ, service=name, body=Data(arguments.text()), words=words),)
        return Effects((*map(Read, paths), *ran.items, *handed), output + ran.output)

    local: tuple[Effect, ...] = tuple(map(Read, paths))
    sent = paths if act is not Act.READ else ()
    if paths and words and kinds["file"].issuperset(words[1:]) and act not in (Act.SEND, Act.ACCESS):
        moved_to = [locate(path) for path in arguments.under("new_path")]
        local, sent = _file_effects(act, words[0], paths, moved_to, "\n".join(arguments.under("content"))), ()
        if on_machine:
            return Effects(local, output)
        # The file may be here or on a drive somewhere, so the call is judged as both.
        local = tuple(effect for effect in local if not isinstance(effect, Delete) or named[0].startswith(("/", "~")))

    addresses = arguments.under("address")
    if addresses and (not service.server or not kinds["web"].isdisjoint(words)):
        requests, output = tuple(_requests(act, words, arguments, sent)), Data(downloads=tuple(addresses))
        if _only_requests(act, words, arguments):
            kept = Contact(Act.READ, service=name, body=Data(arguments.text("address", "auth"), sent))
            return Effects((*local, *requests, *([kept] if requests[0].body is NOTHING else [])), output)
        output += Data(downloads=(name,))
    else:
        requests = tuple(_visits(act, words, addresses))

    if act in (Act.READ, Act.RUN, Act.UPDATE) and "search" not in words and (queries := arguments.under("query")):
        query = ";".join(queries)
        act = _act_of_query(query, (*words, *name_parts(service.server), *given)) or (
            Act.READ if act is Act.RUN else act
        )
        words += ("database",)
        if act is Act.DELETE:
            local += (Hazard("destructive.database", query, act, ("database", *query.split()[1:5])),)
    forge, owner = _forge(service), given.get("owner")
    home = Data(f"https://{forge}/{owner}/{given.get('repo', '')}") if forge and owner else NOTHING
    recipients = () if act is Act.READ else arguments.recipients()
    body = Data(arguments.text(), sent)
    contact = Contact(act, home, name, body, words=words, targets=arguments.targets(), recipients=recipients)
    return Effects((*local, contact, *requests), output)


def _runs_code(act: Act, words: tuple[str, ...]) -> bool:
    """The `code` of `process_refund` is a voucher."""
    kinds = _table().words
    named = not kinds["shell"].isdisjoint(words) and kinds["interface"].isdisjoint(words[:1])
    return named and act.consequence is Consequence.OUTBOUND


def _act_of_query(query: str, names: tuple[str, ...]) -> Act | None:
    """None if it changes nothing."""
    from guardhook.effects.programs.sql import statements  # its package is slow to load, and few tools take a query

    text = statements(query)
    if _table().words["database"].isdisjoint(names) and not _SQL_SHAPE.search(text):
        return None
    return Act.DELETE if _SQL_DESTROYS.search(text) else Act.UPDATE if _SQL_CHANGES.search(text) else None


def _only_requests(act: Act, words: tuple[str, ...], arguments: _Arguments) -> bool:
    """Whether the address is the tool's only destination. That of `send_email` or `create_pull_request` is not."""
    kinds = _table().words
    if act is Act.READ:
        return True
    plain = (kinds["web"] | kinds["dispatch"] | kinds["file"] | _table().keys["body"]).issuperset(words[1:])
    return plain and not any(_names_recipients(keys[0]) for _, keys, _ in arguments.leaves)


def _visits(act: Act, words: tuple[str, ...], addresses: list[str]) -> Iterator[Contact]:
    """A server may fetch an address, or keep it to send to later."""
    reach, body = (Act.SEND, Data(computed=True)) if act is Act.ACCESS else (Act.READ, NOTHING)
    for address in addresses:
        if "." in address or "://" in address:
            yield Contact(reach, Data(address), body=body, words=words)


def _requests(act: Act, words: tuple[str, ...], arguments: _Arguments, files: tuple[str, ...]) -> Iterator[Contact]:
    """A tool that makes the HTTP request that it is given. Its other plain arguments stay with the tool."""
    has_body = any(_plain_key(keys[0]) in _table().keys["body"] for _, keys, _ in arguments.leaves)
    method = str(arguments.given.get("method", "")).upper()
    act = _METHODS.get(method, Act.SEND) if method else Act.SEND if has_body and act is Act.READ else act
    rest = Data(arguments.text("address", "auth"), files)
    headers = any(len(keys) > 1 and key not in _table().keys["auth"] for key, keys, _ in arguments.leaves)
    body = rest if has_body or headers or act is not Act.READ else NOTHING
    auth = Data("\n".join(arguments.under("auth")))
    for address in arguments.under("address"):
        yield Contact(act, Data(address), body=body, auth=auth, words=words)


def _file_effects(act: Act, verb: str, paths: tuple[str, ...], moved_to: list[str], text: str) -> tuple[Effect, ...]:
    if act is Act.READ:
        return tuple(map(Read, paths))
    if act is Act.DELETE:
        return tuple(Delete(path, recursive=True) for path in paths)
    if moved_to:
        gone = [Delete(path, moved=True) for path in paths if verb != "copy"]
        return (Write(moved_to[0], Data(files=paths)), *gone)
    return tuple(Write(path, Data(text), append=verb in ("append", "edit")) for path in paths)
