"""Commands behind a name: scripts in package.json and targets in a Makefile, if a session wrote the file."""

import posixpath
import re
import shlex

import msgspec

from guardhook.effects.model import UNKNOWN, Data, Run
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.running import run_artifact
from guardhook.effects.programs.values import COMPUTED, joined, texts

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_JUSTFILES = ("justfile", "Justfile", ".justfile")
_ASSIGNMENT = re.compile(r"(?:export\s+)?(\w+)\s*[:?+]{0,2}=\s*(.*)")
_REFERENCE = re.compile(r"\$\$|\$[({](\w+)[)}]|\$\(shell ")
_PARSE_TIME = re.compile(r"\$\(shell (.*)\)|^\w+\s*!=(.*)")
_INSTALL = ("preinstall", "install", "postinstall", "prepare")
_PARENTS = 6


class _Package(msgspec.Struct):
    scripts: dict[str, object] = {}


def run_package_script(call: Call, name: str) -> Data:
    if name in _INSTALL and call.has("--ignore-scripts"):
        return COMPUTED
    folder = call.cwd
    for _ in range(_PARENTS):
        path = call.trace.path("package.json", folder)
        if (text := call.trace.code(path)) or call.trace.surroundings.glob(path):
            break
        folder = posixpath.dirname(folder) or "/"
    if not text:
        run_artifact(call, call.path("package.json"))
    try:
        scripts = msgspec.json.decode((text or "{}").encode("utf-8", "replace"), type=_Package).scripts
    except msgspec.DecodeError:
        return COMPUTED  # the package manager refuses it too
    if text and name in _INSTALL:
        run_artifact(call, path)  # it chooses the dependencies, whose scripts run
    names = _INSTALL if name in _INSTALL else (f"pre{name}", name, f"post{name}")
    arguments = " " + shlex.join(texts(call.operands[1:])) if call.operands[1:] and name not in _INSTALL else ""
    commands = {key: f"{scripts[key]}{arguments if key == name else ''}" for key in names if key in scripts}
    return _run(Call(call.trace, call.words, folder, call.variables, call.stdin), path, commands)


def run_make(call: Call, goals: list[str]) -> Data:
    given = call.value("-f", "--file", "--makefile", "--justfile")
    for name in (given,) if given else _JUSTFILES if call.name == "just" else _MAKEFILES:
        path = call.path(name)
        if name == "-" and (call.stdin.downloads or call.stdin.decoded):
            call.trace.add(Run(call.stdin))
        if text := call.stdin.text if name == "-" else call.trace.code(path):
            overrides = dict(goal.split("=", 1) for goal in goals if "=" in goal)
            return _run(call, path, _recipes(text, [goal for goal in goals if goal and "=" not in goal], overrides))
    run_artifact(call, given or "Makefile")
    return COMPUTED


def _run(call: Call, path: str, commands: dict[str, str]) -> Data:
    trace = call.trace
    outputs = [COMPUTED]
    for key, command in commands.items():
        if (path, key) in trace.tasks:
            continue
        trace.add(Run(Data(files=(path,))))
        trace.tasks.add((path, key))
        trace.scripts.append(path)
        outputs.append(trace.shell(call, Data(command), ()))
        trace.scripts.pop()
        trace.tasks.remove((path, key))
    return joined(outputs)


def _recipes(text: str, goals: list[str], overrides: dict[str, str]) -> dict[str, str]:
    """The lines that these goals and their prerequisites run, each under a name of its own."""
    variables = {"MAKE": "make", "RM": "rm -f"}
    needs: dict[str, list[str]] = {}
    recipes: dict[str, list[str]] = {"": []}  # "" holds what runs while the file is read
    current: list[str] = []
    for line in text.replace("\\\n", " ").splitlines():
        if line[:1] in ("\t", " ") and current:
            for target in current:
                recipes[target].append(line.strip().lstrip("@-+"))
        elif not line.startswith("#"):
            if early := _PARSE_TIME.search(line[:4096]):
                recipes[""].append(early[1] or early[2] or "")
            if assignment := _ASSIGNMENT.match(line):
                variables[assignment[1]] = _expand(assignment[2], variables)[:4096]
            elif ":" in line:
                head, _, rest = _expand(line, variables).partition(":")
                prerequisites, _, inline = rest.partition(";")
                current = head.split()[:64]
                for target in current:
                    needs.setdefault(target, []).extend(prerequisites.split())
                    recipes.setdefault(target, []).append(inline)
    variables |= overrides
    default = [variables.get("DEFAULT_GOAL") or next((target for target in needs if target[0] != "."), "")]
    pending, reached = ["", *(goals or default)], {}
    while pending:
        if (target := pending.pop()) not in reached:
            reached[target] = recipes.get(target) or recipes.get("%", [])
            pending += needs.get(target, ())
    return {
        f"{target}:{at}": _expand(line, variables)
        for target, lines in reversed(reached.items())
        for at, line in enumerate(lines)
        if line.strip()
    }


def _expand(text: str, variables: dict[str, str]) -> str:
    def value(reference: re.Match[str]) -> str:
        if reference[1]:
            return variables.get(reference[1], f"${{{reference[1]}}}")
        return "$" if reference[0] == "$$" else "$("

    return _REFERENCE.sub(value, text).replace("$@", UNKNOWN)
