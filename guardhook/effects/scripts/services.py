"""Calls through a service's own library. Its methods are too many to list, but their names say what they do."""

import shlex

from msgspec.structs import replace

from guardhook.effects.model import NOTHING, UNKNOWN, Act, Contact, Credential, Data, Hazard, Write
from guardhook.effects.programs.addresses import is_loopback
from guardhook.effects.scripts import files
from guardhook.effects.scripts.trace import Trace
from guardhook.effects.scripts.values import Call, Value, blurred, joined
from guardhook.patterns import lazy_pattern

_WORD = lazy_pattern(r"[A-Z]?[a-z]+")
_VERBS = {
    Act.DELETE: "delete del remove destroy terminate drop purge",
    Act.SEND: "upload fput put send post publish save",
    Act.CREATE: "create",
    Act.MERGE: "merge",
    Act.READ: "get list describe download fget access search query scan",
}
_ACTS = {verb: act for act, verbs in _VERBS.items() for verb in verbs.split()}
_RESOURCES = {"bucket", "objects", "blobs", "table", "dataset", "database", "instance", "instances", "cluster", "stack"}
_RESOURCES |= {"repo", "repos", "repository", "function", "volume", "namespace", "container", "secret", "distribution"}
_PUBLIC = {"gist", "gists", "issue", "issues", "comment", "pull", "pulls"}
_ENDPOINTS = ("endpoint_url", "endpoint", "base_url", "baseUrl", "account_url", "host")
_FILES = ("Filename", "filename", "file", "file_path", "path_or_fileobj", "folder_path")
_QUERIES = ("execute", "executemany", "query", "unsafe")
_TARGETS = ("Bucket", "Key", "TableName", "repo", "repo_id", "name")


def service(trace: Trace, call: Call) -> Value:
    """The receiver is the library, a client, or something reached through one, such as a bucket."""
    holder = call.receiver or Value()
    given = [each for each in (*call.arguments, *call.options.values()) if each.function is None]
    method = call.name.rpartition(".")[2]
    if holder.service == "database":
        return _database(trace, call, holder, method)
    if method == "request":  # such as `request("DELETE /repos/...")`
        method = call.argument(0).text.lower().split("/{")[0][:40].replace("/", " ").strip()
    words = [word.lower() for word in _WORD.findall(method)]
    verb = next((word for word in words if word in _ACTS), "")
    connects = not {"client", "transport", "session", "stream"}.isdisjoint(words) and verb != "upload"
    if not verb or connects or (method == "send" and call.argument(0).service):  # a command counts where it is made
        endpoint = next(filter(None, map(call.option, _ENDPOINTS)), None)
        address = endpoint.data if endpoint and endpoint.text.strip(UNKNOWN) else holder.address
        return Value(name=call.name, service=holder.service, address=address)

    act = _ACTS[verb]
    before = _WORD.findall(call.name.rpartition(".")[0].rpartition(".")[2].lower())
    nouns = {*words, *before} if len(words) == 1 else set(words)
    act = Act.COMMENT if act is Act.CREATE and not _PUBLIC.isdisjoint(nouns) else act
    parts = [each.data for each in given] + (_sent_files(trace, call, words) if act is Act.SEND else [])
    targets = tuple(
        each.text for each in (*map(call.option, _TARGETS), *call.arguments[:1]) if each and not each.fields
    )
    to = call.option("to") or call.option("channel")
    trace.add(
        Contact(
            act,
            holder.address or NOTHING,
            "" if holder.address else holder.service,
            NOTHING if act in (Act.READ, Act.DELETE) else joined(parts, "\n"),
            words=tuple(words),
            targets=targets if act is Act.DELETE else (),
            recipients=tuple(each.text for each in to.items or [to]) if to else (),
        )
    )
    wholesale = not _RESOURCES.isdisjoint(nouns) or not {"all", "filter"}.isdisjoint(before)
    if act is Act.DELETE and wholesale and not (holder.address and is_loopback(holder.address.text)):
        trace.add(Hazard("destructive.cloud", " ".join((holder.service, method, *targets))[:200], act, tuple(words)))
    return (
        _answer(trace, call, words) if act is Act.READ else Value(service=holder.service if "command" in words else "")
    )


def _database(trace: Trace, call: Call, holder: Value, method: str) -> Value:
    """Only one that the script spells out counts. Its statements are judged as those of a command-line client are."""
    address = holder.address
    if address is None:
        named = next(filter(None, map(call.option, ("host", "connectionString", "url"))), None)
        first = call.argument(0)
        address = named.data if named else first.data if "://" in first.text and not first.fields else None
    elif address.text.strip(UNKNOWN):
        empties = method.lower().replace("_", "") in ("flushall", "flushdb", "drop", "dropdatabase", "dropcollection")
        if statement := "drop database x" if empties else call.argument(0).text * (method in _QUERIES):
            effects = trace.run_shell(shlex.join(("psql", "-h", address.text, "-c", statement)))
            for effect in effects.items:
                if isinstance(effect, Contact):
                    trace.add(replace(effect, body=joined(each.data for each in call.arguments)))
                elif isinstance(effect, Hazard):
                    trace.add(replace(effect, operand=f"{method} {call.argument(0).text}"[:200]))
    return Value(name=call.name, service=holder.service, address=address)


def _sent_files(trace: Trace, call: Call, words: list[str]) -> list[Data]:
    named = list(filter(None, map(call.option, _FILES)))
    if words[0] == "fput":
        named += call.arguments[2:3]
    elif words[0] == "upload" and (words[-1] in ("upload", "file", "filename", "folder")):
        named += call.arguments[:1]
    attachments = call.option("attachments") or Value()
    named += [each.fields["path"] for each in attachments.items or () if "path" in each.fields]
    paths = [each for each in named if not each.text.startswith(UNKNOWN) and not each.fields]
    return [files.read(trace, Call("", None, [path], {})).data for path in paths]


def _answer(trace: Trace, call: Call, words: list[str]) -> Value:
    holder = call.receiver or Value()
    if "secret" in words and words[0] in ("get", "access"):
        return Value(Data(UNKNOWN, credentials=(Credential(f"{holder.service} {' '.join(words)}"),)))
    data = Data(UNKNOWN, downloads=(holder.address.text if holder.address else holder.service,))
    trace.downloads[data.downloads[0]] = None
    if words[0] in ("download", "fget") and words[-1] in ("file", "filename", "object") and call.arguments:
        trace.add(Write(trace.path(call.arguments[-1]), data))
    return replace(holder, data=blurred(data), name=call.name, fields={}, owner=None)
