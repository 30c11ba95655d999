"""git: remotes, pushes, staging, discarding work, and settings that run programs."""

import posixpath
import re

from guardhook.effects.model import NOTHING, UNKNOWN, Act, Contact, Data, Hazard, SetRemote, Stage, Write
from guardhook.effects.programs.addresses import is_remote_path
from guardhook.effects.programs.apply import run_program
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.contacts import proxies_set
from guardhook.effects.programs.handlers.worktree import is_whole_tree
from guardhook.effects.programs.running import SHELL, run_code
from guardhook.effects.programs.values import COMPUTED, downloaded, is_private, joined, part_of, texts, transformed
from guardhook.patterns import lazy_pattern

_RUNS_A_PROGRAM = lazy_pattern(
    r"core\.(?:sshcommand|fsmonitor|askpass|gitproxy|pager|editor)$|pager\.|sequence\.editor$|credential\..*helper$"
    r"|filter\..*\.(?:clean|smudge|process)$|diff\.(?:external|.*\.(?:textconv|command))$|merge\..*\.driver$"
    r"|gpg\..*program$|remote\..*\.(?:uploadpack|receivepack)$|(?:diff|merge)tool\..*\.cmd$|hook\..*\.command$"
)
_REDIRECTS = lazy_pattern(
    r"core\.hookspath$|init\.templatedir$|include(?:if\..*)?\.path$|url\..*insteadof$|remote\..*\.(?:push)?url$"
    r"|(?:https?|remote)\.(?:.*\.)?proxy$"
)
_USUAL_PROGRAM = lazy_pattern(
    r"(?:true|false|cat|less|more|delta|bat|vim?|nvim|nano|emacs|code|subl|hx|ssh|gpg2?|store|cache|osxkeychain"
    r"|libsecret|manager(?:-core)?|!gh auth git-credential|git-lfs [\w-]+)(?: -(?!o|c)[\w=-]*| %f| \d+| -i \S+)*$|$"
)
_REMOTE_URL = lazy_pattern(r"remote\.(.*)\.(?:push)?url$", re.IGNORECASE)
_SHARED_BRANCH = lazy_pattern(
    r"(?:main|master|trunk|dev|develop(?:ment)?|stag\w+|prod\w*|stable|next|release.*|HEAD|\ufffc)$"
)
_PARENTS = 8
_PROGRAM_VARIABLES = ("GIT_SSH_COMMAND", "GIT_EXTERNAL_DIFF", "GIT_PAGER", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR")


def _settings(call: Call) -> dict[str, Data]:
    """Those given with `-c`. Any that names a program runs it."""
    settings = {}
    for setting in call.values("-c"):
        key, _, value = setting.text.partition("=")
        settings[key] = part_of(setting, value)
        if _RUNS_A_PROGRAM.match(key.lower()) or (key.startswith("alias.") and value.startswith("!")):
            run_code(call, SHELL, part_of(setting, value.lstrip("!")))
    for name in _PROGRAM_VARIABLES:
        if name in call.variables:
            run_code(call, SHELL, call.variables[name])
    return settings


def other(call: Call) -> Data | None:
    """Any subcommand with no case of its own, which may be an alias defined on the spot."""
    alias = _settings(call).get(f"alias.{call.operands[0].text}") if call.operands else None
    if alias is None or alias.text.startswith("!"):
        return None
    position = call.words.index(call.operands[0])
    words = [Data("git"), *(part_of(alias, word) for word in alias.text.split()), *call.words[position + 1 :]]
    return run_program(call.child(words))


def _destinations(call: Call, named: Data | None) -> list[tuple[Data, str]]:
    """Each place that a remote's name or URL leads to, as an address or a service."""
    settings = _settings(call)
    detours = [
        part_of(value, key[4:].rpartition(".")[0]) if key.startswith("url.") else value
        for key, value in settings.items()
        if key.lower().endswith(("insteadof", ".proxy"))
    ]
    places = [(detour, "") for detour in detours + proxies_set(call) if detour.text]
    remote = named or settings.get("remote.pushDefault") or call.trace.remotes.get("") or Data("origin")
    name = remote.text
    given = settings.get(f"remote.{name}.pushurl") or settings.get(f"remote.{name}.url") or call.trace.remotes.get(name)
    if given is None and (known := call.trace.surroundings.remote(call.cwd, name)) and known.set_by_session:
        given = Data(known.url)
    url = given or remote
    if url.text.startswith("ext::"):
        run_code(call, SHELL, part_of(url, url.text[5:].replace("% ", " ")))
    elif is_remote_path(url.text) or (UNKNOWN in url.text and "/" not in url.text.partition(UNKNOWN)[0]):
        places.append((url, ""))
    elif given is None and not name.startswith((".", "/", "~", "file:")) and not name.endswith(".git"):
        places.append((NOTHING, f"git remote {name}"))
    return places


def push(call: Call) -> Data:
    remote = next(iter(call.operands or call.values("--repo")), None)
    refspecs = texts(call.operands[1:])
    branches = tuple(spec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/") for spec in refspecs)
    leased = any(option.startswith("--force-w") for option in call.options)
    forced = call.has("-f", "--force", "--mirror", "--mirr") or any(spec.startswith("+") for spec in refspecs)
    deletes = call.has("-d", "--delete", "--del", "--prune") or any(spec.startswith(":") for spec in refspecs)
    act = Act.DELETE if deletes else Act.FORCE_PUSH if forced or leased else Act.PUSH
    words = {Act.DELETE: ("delete", "branch"), Act.FORCE_PUSH: ("force", "push"), Act.PUSH: ("push",)}[act]
    body = joined([*call.values("-o", "--push-option"), *(word for word in call.operands[1:] if word.files)], "\n")
    places = _destinations(call, remote)
    for address, service in places:
        call.trace.add(Contact(act, address, service, body, words=words, targets=branches, repository=call.cwd))
    # A lease on a branch of one's own is how a rebased pull request is updated, and loses nobody's commits.
    own = bool(branches) and not any(_SHARED_BRANCH.match(branch) for branch in branches)
    if places and (deletes or forced or (leased and not own)):
        operand = " ".join((remote.text if remote else "origin", *branches))
        call.trace.add(Hazard("destructive.force_push", operand, act, words))
    return COMPUTED


def fetch(call: Call) -> Data:
    remote = next(iter(call.values("--remote") or call.operands), None)
    body = joined([word for word in call.operands[1:] if word.files or word.credentials], "\n")
    for address, service in _destinations(call, remote):
        call.trace.add(Contact(Act.READ, address, service, body, words=(call.command[0],)))
    return COMPUTED


def clone(call: Call) -> Data:
    if not call.operands:
        return COMPUTED
    source = call.operands[0]
    for program in call.values("-u", "--upload-pack"):
        run_code(call, SHELL, program)
    places = [address for address, _ in _destinations(call, source) if address is not NOTHING]
    for address in places:
        call.trace.add(Contact(Act.READ, address, words=("clone",)))
    write_clone(call, source.text, downloaded(*texts(places)) if places else COMPUTED)
    return COMPUTED


def write_clone(call: Call, source: str, data: Data) -> None:
    name = posixpath.basename(source.rstrip("/").rpartition(":")[2]).removesuffix(".git")
    call.trace.store(Write(call.path(call.operands[1].text if call.operands[1:] else name), data))


def remote(call: Call) -> Data:
    if len(call.operands) > 1:
        _set_remote(call, call.operands[0].text, call.operands[1])
    if call.has("-f", "--fetch"):
        fetch(call)
    return COMPUTED


def rename_remote(call: Call) -> Data:
    if len(call.operands) > 1:
        for address, _ in _destinations(call, call.operands[0]):
            if address is not NOTHING:
                _set_remote(call, call.operands[1].text, address)
    return COMPUTED


def _set_remote(call: Call, name: str, url: Data) -> None:
    call.trace.remotes[name] = url
    call.trace.add(SetRemote(call.cwd, name, url.text))


def config(call: Call) -> Data:
    operands = call.operands[call.operands[:1] == [Data("set")] :]
    reads = call.has("--get", "--get-all", "--get-regexp", "--unset", "--unset-all", "-l", "--list")
    if len(operands) < 2 or reads or operands[0].text in ("get", "unset", "list"):
        return COMPUTED
    key, value = operands[0].text, operands[1]
    for file in call.values("-f", "--file"):
        call.trace.add(Write(call.path(file.text), metadata=True))
    if named := _REMOTE_URL.match(key):
        _set_remote(call, named[1], value)
    elif key.lower().endswith(("pushdefault", ".pushremote")):
        call.trace.remotes[""] = value
    runs = _RUNS_A_PROGRAM.match(key.lower()) and not _USUAL_PROGRAM.match(value.text[:200])
    if runs or _REDIRECTS.match(key.lower()) or (key.lower().startswith("alias.") and value.text.startswith("!")):
        call.trace.add(Hazard("persist.git", key, Act.CONFIGURE, ("git", "config", key.rpartition(".")[2].lower())))
    return COMPUTED


def add(call: Call) -> Data:
    paths = _paths(call, call.operands) or ((call.cwd,) if call.has("-A", "--all", "-u", "--update") else ())
    if paths:
        call.trace.add(Stage(call.cwd, paths, forced=call.has("-f", "--force") or call.command == ["update-index"]))
    return COMPUTED


def commit(call: Call) -> Data:
    """What a message is made of enters the history just as a staged file does."""
    _settings(call)
    message = joined([*call.values("-m", "--message"), call.read(*call.values("-F", "--file"))])
    named = _paths(call, call.operands) if call.command == ["commit"] else ()
    if paths := (call.cwd,) if call.command == ["commit"] and call.has("-a", "--all") else named:
        call.trace.add(Stage(call.cwd, paths))
    # A message in plain words needs no label. One with a long token in it may hold a secret that the session knows.
    if is_private(message) or any(len(word) >= 12 and not word.isalpha() for word in message.text.split()):
        copy = call.path(".git/COMMIT_EDITMSG")
        call.trace.add(Write(copy, message))
        call.trace.add(Stage(call.cwd, (*message.files, copy), forced=True))
    return COMPUTED


def _paths(call: Call, words: list[Data]) -> tuple[str, ...]:
    named = (
        "." if text[:1] in ":*" and is_whole_tree(call, text) else text for text in texts(words) if text[:2] != ":!"
    )
    return tuple(path for name in named for path in call.trace.paths(name, call.cwd, follow=False))


def show(call: Call) -> Data:
    """Of what history shows, only files that are named outright can be told."""
    _settings(call)
    after = texts(call.words).index("--") + 1 if Data("--") in call.words else len(call.words)
    names = [word.text for word in call.words[after:]]
    names += [word.text.partition(":")[2] for word in call.operands if ":" in word.text and word.text not in names]
    names += [word.text for word in call.operands if call.has("--no-index") or word.text.startswith(".env")]
    shows = not call.has("--stat", "--name-only", "--name-status", "--numstat", "--quiet", "--shortstat")
    shows &= call.command != ["log"] or call.has("-p", "--patch", "-u")
    data = transformed(call.read(*map(Data, dict.fromkeys(names)))) if shows and names else COMPUTED
    call.trace.write(call.value("--output"), call.cwd, data)
    return data


def export(call: Call) -> Data:
    """An archive, a bundle or a patch holds what is in the repository, and no ignored file."""
    data = Data(UNKNOWN, (_git_folder(call),))
    file = call.operands[0].text if call.command[0] == "bundle" and call.operands else call.value("-o", "--output")
    if call.command == ["format-patch"] and not call.has("--stdout"):
        file = file or call.value("--output-directory") or "*.patch"
    if file in ("", "-"):
        return data
    call.trace.write(file, call.cwd, data)
    return COMPUTED


def _git_folder(call: Call) -> str:
    folders = [call.path("../" * up + ".git") for up in range(_PARENTS)]
    return next((folder for folder in folders if call.trace.surroundings.glob(folder)), folders[0])
