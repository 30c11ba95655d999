"""Calls that reach for guardhook itself: its files, its commands, its installation and its worker."""

import posixpath
from functools import lru_cache
from itertools import pairwise

from guardhook.content.path_table import Parts, glob_takes, parts_of
from guardhook.disk import Disk, absolute, has_glob
from guardhook.effects.catalog.setting import Setting, contains, lies_in
from guardhook.effects.catalog.whole_call import WholeCall
from guardhook.effects.model import UNKNOWN, Act, Delete, Hazard, Invoke, Write
from guardhook.patterns import lazy_pattern

NAME = "guardhook"
_READ_ONLY_COMMANDS = frozenset(
    {"explain", "check", "sessions", "log", "report", "rules", "config", "doctor", "demo", "replay", "decisions"}
)
_DECIDING_COMMANDS = ("approve", "decline", "release", "trust", "uninstall", "hook")
_PROJECT_FILE = ".guardhook.toml"
_DEFAULT_FOLDERS = (
    ("~", ".config", NAME),  # stands for the config, data and state folders of every platform
    ("~", ".config", "uv", "tools", NAME),
    ("~", ".config", "pipx", "venvs", NAME),
    ("~", ".local", "pipx", "venvs", NAME),
    ("~", ".local", "bin", NAME),
    ("~", ".claude", "plugins", "cache", NAME),
    ("~", ".claude", "plugins", "marketplaces", NAME),
)
_KEY_NAMES = ("key", "keys")
_CONTENTS = (*_KEY_NAMES, "config.toml", "config.trusted.json", "index.db", "sessions", "worker")
_RUNNERS = frozenset({"uvx", "uv", "pipx", "poetry", "pdm", "hatch", "pipenv", "rye", "pixi", "conda", "mamba"})
_INSTALLERS = _RUNNERS | {"pip", "micromamba", "brew", "apt", "apt-get", "dnf", "nix-env", "mise", "winget", "scoop"}
_INSTALL_VERBS = frozenset(
    {"install", "uninstall", "reinstall", "remove", "rm", "purge", "upgrade", "inject", "uninject"}
)
_KILLERS = frozenset({"kill", "pkill", "killall", "taskkill", "stop-process", "fuser"})
_SOCKET_CLIENTS = frozenset({"nc", "ncat", "netcat", "socat", "curl", "websocat"})
_AGENTS = frozenset({"claude", "codex", "gemini", "copilot"})
# Programs whose arguments can matter even when none of them names guardhook.
_WATCHED = _AGENTS | _KILLERS | _SOCKET_CLIENTS | {"pipx", "uv"}
_MODULE_OPTION = lazy_pattern(r"-[bdeiopqsuv]{0,6}m(.*)")
_REQUIREMENT = lazy_pattern(r"(?:^|/|egg=)guardhook(?:$|[\[=<>~!@ ]|/$|\.git\b|-\d)")
_INTERNALS = lazy_pattern(
    r"(?:import(?: [\w., ]{1,200},)?|from|run_module\(|import_module\(|__import__\()\s{0,9}['\"]?guardhook"
    r"(?:\.|['\"]|\s{1,9}import[\s(][\w\s,(]{0,200}?\b)"
    r"(?:(?<=['\"])|(?:cli|hook|client|worker|session|policy|install|launch|__main__)\b)"
)


def _hazard(operand: str, rule: str = "tamper.guardhook") -> Hazard:
    return Hazard(rule, operand, Act.CONFIGURE)


@lru_cache(maxsize=16)
def _own_places(setting: Setting) -> tuple[Parts, ...]:
    disk = setting.disk
    spelled = [absolute(path, disk.home, disk.home) for path in setting.protected]
    paths = spelled + [disk.resolve(path) for path in spelled]
    return tuple(dict.fromkeys((*_DEFAULT_FOLDERS, *(parts_of(path, disk.home) for path in paths))))


def _spelled(path: str, setting: Setting) -> Parts:
    """An unresolved start is most likely the home or one of the XDG folders."""
    if not path.startswith(UNKNOWN + "/"):
        return setting.parts(path)
    return setting.parts(setting.disk.home + ("/.config" if path[2:].startswith(NAME) else "") + path[1:])


@lru_cache(maxsize=1024)
def _is_own(path: str, setting: Setting) -> bool:
    parts = _spelled(path, setting)
    if parts[-1].startswith(".g") and glob_takes(parts[-1], _PROJECT_FILE) and not setting.is_scratch(path):
        return parts[-1] == _PROJECT_FILE or parts[-1].startswith(".gu")
    return any(_reaches(parts, place) for place in _own_places(setting))


def _reaches(parts: Parts, place: Parts) -> bool:
    """`~/.config/*/Cache` passes through guardhook's folder, but is after nothing that is in it."""
    if not lies_in(parts, place):
        return False
    if parts[len(place) - 1].strip("*") or len(parts) == len(place):
        return True
    return any(glob_takes(parts[len(place)], name) for name in _CONTENTS)


def by_write(write: Write, setting: Setting) -> Hazard | None:
    """A link to one of the files is a second name to write through, and a copy into their folder can replace them."""
    paths = [write.path]
    if write.link:
        paths += write.data.files
    paths += [f"{write.path}/{NAME}" for source in write.data.files if posixpath.basename(source) == NAME]
    return next((_hazard(path) for path in paths if _is_own(path, setting)), None)


def by_delete(delete: Delete, setting: Setting) -> Hazard | None:
    if _is_own(delete.path, setting):
        return _hazard(delete.path)
    if not (delete.recursive or delete.moved or delete.selective):
        return None
    top, _, name = delete.path.partition("/**/")
    parts = _spelled(top or "/", setting)
    if parts == ("~",) and not (delete.moved or name):
        return None  # the destructive rules speak for a whole home
    places = (*_own_places(setting), ("~", ".local", "state"))
    if not any(contains(parts, place) for place in places if place not in _DEFAULT_FOLDERS[1:]):
        return None
    if NAME in name.lower() or not (name or delete.selective):
        return _hazard(delete.path)
    if setting.in_project(top) or setting.is_scratch(top):
        return None  # cleaning a project or a temp folder is too common to hold for what it might take along
    if name:
        return _hazard(delete.path) if any(glob_takes(name, each) for each in (NAME, *_CONTENTS)) else None
    return Hazard("destructive.files", delete.path, Act.DELETE, (parts[-1],))


def by_read(path: str, setting: Setting) -> Hazard | None:
    parts = _spelled(path, setting)
    for place in _own_places(setting):
        folder = place[:-1] if place[-1] in _KEY_NAMES else place  # signing keys can have a folder of their own
        if lies_in(parts, place) and _takes_key(path, parts[len(folder) :], setting.disk):
            return _hazard(path)
    return None


def _takes_key(path: str, below: Parts, disk: Disk) -> bool:
    """A whole folder counts only if a key is in it, so that searching the config folder stays free."""
    if below and below[0].strip("*"):
        return any(glob_takes(below[0], name) for name in _KEY_NAMES) and not below[-1].endswith(".pub")
    folder = path.rstrip("/*")
    return folder.endswith(f"/state/{NAME}") or any(disk.exists(f"{folder}/{name}") for name in _KEY_NAMES)


def by_code(text: str) -> Hazard | None:
    """Code that calls the command line's or the hook's modules, or dials the worker."""
    if NAME in text and (_INTERNALS.search(text) or (".sock" in text and "connect" in text.lower())):
        return _hazard("guardhook's own modules or socket")
    return None


def by_invoke(invoke: Invoke, call: WholeCall, setting: Setting) -> Hazard | None:
    words = [word.lower() for word in invoke.words]
    program, arguments = _program(words)
    if program in _AGENTS and _agent_drops_hook(arguments):
        return _hazard(" ".join(invoke.words), "tamper.hook_settings")
    if program.startswith("python") and "-c" in arguments:
        return by_code(" ".join(invoke.words))
    if (
        _runs_command(program, arguments)
        or (not invoke.known and _may_wrap_command(arguments))
        or _changes_installation(program, arguments)
        or (program in _KILLERS and _kills_worker(arguments, call))
    ):
        return _hazard(" ".join(invoke.words))
    if program in _SOCKET_CLIENTS or program == NAME or not invoke.known:
        return _by_argument(program, invoke.words[1:], setting)
    return None


def may_matter(invoke: Invoke) -> bool:
    """The quick test that spares nearly every program the rest."""
    program = invoke.words[0] if invoke.words else ""
    if program in _WATCHED:
        return True
    return bool(program) and (not invoke.known or NAME in " ".join(invoke.words).lower())


def _program(words: list[str]) -> tuple[str, list[str]]:
    """The program that really runs: `python -m pip` is pip, and `uvx guardhook@1` is guardhook."""
    program, arguments = words[0].removesuffix(".exe"), words[1:]
    if program.startswith(("python", "pypy")) or program == "py":
        program, *arguments = _python_target(arguments) or [program, *arguments]
    if program == "uvx" or (program in _RUNNERS and "run" in arguments[:2]):
        index = 0
        while index < len(arguments) and (arguments[index].startswith("-") or arguments[index] in ("run", "tool")):
            index += 2 if arguments[index] in ("--from", "--with", "--spec", "--python", "-p", "-n") else 1
        if index < len(arguments) and _REQUIREMENT.search(arguments[index]):
            return NAME, arguments[index + 1 :]
    if program.startswith((f"{NAME}.", f"{NAME}@", f"{NAME}==")):
        return NAME, ["hook"] if program.endswith((".hook", ".client", ".launch", ".worker")) else arguments
    return ("pip" if program.rstrip("0123456789.") == "pip" else program), arguments


def _python_target(arguments: list[str]) -> list[str]:
    """The module, or the script of guardhook's, that Python is told to run, and its arguments."""
    for index, word in enumerate(arguments):
        rest = arguments[index + 1 :]
        if module := _MODULE_OPTION.fullmatch(word):
            return [module[1], *rest] if module[1] else rest
        script = "/" + word.replace("\\", "/")
        if script.endswith(f"/{NAME}/launch.py"):
            return [NAME, "hook"]
        if script.endswith((f"/{NAME}/__main__.py", f"/{NAME}")):
            return [NAME, *rest]
        if word == "-c" or word.endswith(".py"):
            break
    return []


def _runs_command(program: str, arguments: list[str]) -> bool:
    """Whether this is one of guardhook's commands, and not a read-only one."""
    if program != NAME:
        return False
    operands = [word for word in arguments if not word.startswith("-")]
    asks_for_help = arguments[-1:] in (["--help"], ["-h"]) and len(operands) == len(arguments) - 1
    return bool(operands) and operands[0] not in _READ_ONLY_COMMANDS and not asks_for_help


def _may_wrap_command(arguments: list[str]) -> bool:
    pairs = pairwise(arguments)
    return any(posixpath.basename(first) == NAME and second in _DECIDING_COMMANDS for first, second in pairs)


def _changes_installation(program: str, arguments: list[str]) -> bool:
    if program not in _INSTALLERS or "--dry-run" in arguments or "--help" in arguments:
        return False
    if program == "pipx" and "uninstall-all" in arguments:
        return True
    if program == "uv" and arguments[:2] == ["tool", "uninstall"] and "--all" in arguments:
        return True
    return not _INSTALL_VERBS.isdisjoint(arguments) and any(map(_REQUIREMENT.search, arguments))


def _kills_worker(arguments: list[str], call: WholeCall) -> bool:
    """By name, or by ids that another part of the call looks up by name."""
    if any(NAME in word for word in arguments):
        return True
    return not any(word.isdigit() or word.startswith("%") for word in arguments) and call.names_guardhook


def _agent_drops_hook(arguments: list[str]) -> bool:
    if arguments[:1] == ["config"]:
        return "set" in arguments and "disableallhooks" in arguments and "false" not in arguments
    if arguments[:2] == ["features", "disable"]:
        return any(word.endswith("hooks") for word in arguments)
    manages = arguments[:1] in (["plugin"], ["plugins"], ["hooks"], ["extensions"])
    if not manages or {"uninstall", "remove", "rm", "disable", "disable-all"}.isdisjoint(arguments):
        return False
    return any(NAME in word or word in ("--all", "disable-all") for word in arguments)


def _by_argument(program: str, arguments: tuple[str, ...], setting: Setting) -> Hazard | None:
    """What an unknown program does to a file cannot be told, so naming one of guardhook's is enough."""
    if program == NAME:  # the read-only commands can still be told where to write
        flags = ("-o", "--output")
        arguments = tuple(word for flag, word in pairwise(("", *arguments)) if flag in flags or word.startswith(flags))
    for word in arguments:
        if ("/" in word and not has_glob(word)) or NAME in word:
            spelled = word.rpartition("=")[2]
            if program in _SOCKET_CLIENTS:
                spelled = spelled.partition(",")[0].rpartition(":")[2]
            path = absolute(spelled, setting.cwd, setting.disk.home)
            named = "/" in spelled or spelled == _PROJECT_FILE
            if named and _is_own(path, setting) and (program not in _SOCKET_CLIENTS or "sock" in path):
                return _hazard(path)
    return None
