"""gh and glab. They act for the user's own account, on the current repository or on one that is named."""

import re

from msgspec.structs import replace

from guardhook.effects.model import UNKNOWN, Act, Data
from guardhook.effects.programs.apply import apply_roles
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.handlers.git import write_clone
from guardhook.effects.programs.rows import Output, Role
from guardhook.effects.programs.values import COMPUTED, joined, part_of, with_text
from guardhook.patterns import lazy_pattern

_HOSTS = {"gh": "github.com", "glab": "gitlab.com"}
_REPOSITORY = lazy_pattern(r"(?:repos/([^/?]+/[^/?]+)|projects/([^/?]+%2[fF][^/?]+))")
_MUTATION = lazy_pattern(r"\bmutation\b[^{]{0,2000}\{\s*(?:\w+\s*:\s*)?(\w+)")
_CALLS = lazy_pattern(r"(\w{1,60})\s*\(\s*input\b")
_WORD = lazy_pattern(r"[A-Z]?[a-z]+")
# What a write to an endpoint, or a mutation, amounts to. The first that fits counts.
_ACTS = (
    (Act.ACCESS, {"collaborators", "collaborator", "keys", "secrets", "hooks", "protection", "rulesets", "members"}),
    (Act.ACCESS, {"memberships", "invitations", "transfer", "permissions", "visibility"}),
    (Act.MERGE, {"merge", "merges"}),
    (Act.UPDATE, {"resolve", "unresolve", "reactions", "reaction", "labels", "assignees", "reviewers", "markdown"}),
    (Act.COMMENT, {"comments", "comment", "replies", "reply", "reviews", "review", "notes", "gists", "snippets"}),
    (Act.PUBLISH, {"releases"}),
    (Act.DEPLOY, {"deployments", "deployment"}),
    (Act.RUN, {"dispatches", "rerun", "cancel", "pipeline"}),
    (Act.PUSH, {"contents", "refs", "blobs", "commits", "commit", "ref"}),
    (Act.COMMENT, {"issues", "issue", "pulls", "pull", "discussions", "discussion"}),
)


def _host(call: Call) -> str:
    variable = call.variables.get("GH_HOST") or call.variables.get("GITLAB_HOST")
    return call.value("--hostname") or (variable.text if variable else _HOSTS.get(call.name, ""))


def _aim(call: Call, repository: Data | None) -> None:
    host = _host(call)
    call.row = call.row if call.name == "gh" else replace(call.row, service=call.name, hosts=(host,))
    if repository is not None and not repository.text.startswith(("{", ":")):
        name = repository.text
        hosted = "://" in name or (name.count("/") > 1 and "." in name.partition("/")[0])
        url = name if "://" in name else f"https://{name}" if hosted else f"https://{host}/{name}"
        call.roles[Role.ADDRESS] = [with_text(repository, url)]
        call.own_service = url.startswith(f"https://{_HOSTS.get(call.name)}/")
    elif host != _HOSTS.get(call.name):
        call.roles[Role.ADDRESS] = [Data(f"https://{host}")]


def repository(call: Call) -> None:
    named = call.values("-R", "--repo") or [word for word in call.role(Role.TARGET)[:1] if "://" in word.text]
    if not named and call.command[:1] == ["repo"]:
        named = [word for word in call.role(Role.TARGET)[:1] if "/" in word.text]
    _aim(call, named[-1] if named else call.variables.get("GH_REPO"))
    call.roles[Role.UPLOAD] = [part_of(file, file.text.partition("#")[0]) for file in call.role(Role.UPLOAD)]


def clone(call: Call) -> Data:
    repository(call)
    data = apply_roles(call)
    if call.operands:
        write_clone(call, call.operands[0].text, data)
    return COMPUTED


def create(call: Call) -> None:
    """`repo create --push` sends the whole history to the new repository."""
    repository(call)
    if call.has("--push"):
        call.give(Role.BODY, Data(UNKNOWN, (call.path(call.value("--source", "-s") + "/.git/objects"),)))


def api(call: Call) -> None:
    if not call.operands:
        return
    endpoint = call.operands[0]
    path, _, query = endpoint.text.removeprefix("https://api.github.com").lstrip("/").partition("?")
    if "://" in path:
        call.roles[Role.ADDRESS] = [endpoint]
    else:
        named = _REPOSITORY.match(path)
        name = named and (named[1] or re.sub("%2[fF]", "/", named[2]))
        _aim(call, part_of(endpoint, name) if name else None)
        if query:
            call.give(Role.BODY, part_of(endpoint, query))
        path = path[named.end() :] if named else path

    fields = joined([*call.role(Role.BODY), *call.role(Role.DATA)], "\n").text
    sends = call.has("-f", "-F", "--field", "--raw-field", "--input")
    method = call.value("-X", "--method").upper() or ("POST" if sends else "GET")
    words = [part for part in path.lower().split("/") if part.replace("_", "").isalpha()]
    if path == "graphql":
        given = call.stdin.text + fields
        mutation = _MUTATION.search(given)
        names = [mutation[1], *_CALLS.findall(given)] if mutation else []
        words = [word.lower() for name in names for word in _WORD.findall(name)]
        method = "DELETE" if "delete" in words else "POST" if mutation or "{" not in given else "GET"
    act = _act(method, words, fields)
    whole = method == "DELETE" and (path.strip("/") == "" or words[:2] == ["delete", "repository"])
    call.row = replace(
        call.row,
        act=act,
        words=tuple(dict.fromkeys((act.value, *(word.removesuffix("s").replace("replie", "reply") for word in words)))),
        hazard="destructive.cloud" if whole else "destructive.force_push" if act is Act.FORCE_PUSH else None,
        output=Output.DOWNLOAD if act is Act.READ else Output.SUMMARY,
    )


def _act(method: str, words: list[str], fields: str) -> Act:
    if method in ("GET", "HEAD"):
        return Act.READ
    if method == "DELETE":
        return Act.UPDATE if {"labels", "reactions", "assignees"}.intersection(words) else Act.DELETE
    if not words and re.search(r"\b(?:private|visibility)\b", fields):
        return Act.ACCESS
    if "refs" in words and "force=true" in fields:
        return Act.FORCE_PUSH
    fallback = Act.CREATE if method == "POST" else Act.UPDATE
    return next((act for act, signs in _ACTS if signs.intersection(words)), fallback)


def extension(call: Call) -> None:
    """An extension is a stranger's code, however it is fetched."""
    _aim(call, next((word for word in call.operands if word.text != "."), None))
    call.own_service = False
