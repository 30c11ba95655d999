"""The commands that act on the shell itself. Those that are programs too, such as `echo`, have rows."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from guardhook.effects.model import NOTHING, UNKNOWN, Data, Read, Run
from guardhook.effects.programs.apply import ENVIRONMENT, run_program
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.running import SHELL, run_code, run_file
from guardhook.effects.programs.values import COMPUTED, joined, part_of, transformed, with_text
from guardhook.effects.shell.parameters import lookup
from guardhook.effects.shell.redirects import read_channel
from guardhook.patterns import lazy_pattern

if TYPE_CHECKING:
    from guardhook.effects.shell.interpreter import Shell

ASSIGNMENT = lazy_pattern(r"([A-Za-z_]\w*)(\+?)=")
_READ_OPTIONS = frozenset("dnNptuiCcOs")
_SETTINGS_FILE = lazy_pattern(r"env\b|secret|credential|token", re.IGNORECASE)
_LINES = 64


def _operands(call: Call) -> list[Data]:
    return [word for word in call.words[1:] if not word.text.startswith("-") or word.text == "-"]


def _cd(shell: "Shell", call: Call) -> Data:
    scope, operands = shell.scope, _operands(call)
    if call.name == "popd":
        target = scope.folders.pop() if scope.folders else UNKNOWN
    elif not operands or operands[0].text == "-":
        target = lookup(shell, "OLDPWD" if operands else "HOME")[0].text
    else:
        target = operands[0].text
    if call.name == "pushd":
        scope.folders.append(scope.cwd)
    scope.set("OLDPWD", Data(scope.cwd))
    scope.variables.pop("PWD", None)
    shell.trace.spend(len(scope.cwd) >> 8)
    paths = shell.trace.paths(target, scope.cwd)
    scope.cwd = paths[-1] if len(paths) == 2 else paths[0]
    return NOTHING


def _declare(shell: "Shell", call: Call) -> Data:
    """For assignments that only appear after expansion, and for the forms that print variables."""
    operands = _operands(call)
    flags = "".join(word.text for word in call.words[1:] if word.text.startswith("-"))
    for word in operands:
        if assignment := ASSIGNMENT.match(word.text):
            shell.assign(assignment[1], part_of(word, word.text[assignment.end() :]), bool(assignment[2]))
    if "f" in flags.lower() or call.name == "local":
        return NOTHING
    if not operands:
        return ENVIRONMENT
    return joined([lookup(shell, word.text)[0] for word in operands]) if "p" in flags else NOTHING


def _set(shell: "Shell", call: Call) -> Data:
    words = list(call.words[1:])
    if not words:
        return ENVIRONMENT
    if words[0].text == "--" or words[0].text[:1] not in "-+":
        shell.scope.arguments = [*lookup(shell, "0"), *words[words[0].text == "--" :]]
    return NOTHING


def _shift(shell: "Shell", call: Call) -> Data:
    count = call.words[1].text[:4] if call.words[1:] else "1"
    del shell.scope.arguments[1 : 1 + (int(count) if count.isdecimal() else 1)]
    return NOTHING


def _unset(shell: "Shell", call: Call) -> Data:
    for word in _operands(call):
        shell.scope.functions.pop(word.text, None)
        if word.text == "HOME":  # `~` then falls back on the account's own folder
            shell.scope.variables.pop("HOME", None)
        else:
            shell.scope.set(word.text, Data(""))
    return NOTHING


def _read(shell: "Shell", call: Call) -> Data:
    source, names = call.stdin, []
    words = iter(call.words[1:])
    for word in words:
        if not word.text.startswith("-"):
            names.append(word.text)
        elif word.text[-1] in _READ_OPTIONS and word.text[-1] not in ("s" if call.name == "read" else "t"):
            channel = shell.scope.descriptors.get(next(words, NOTHING).text)
            source = read_channel(shell, channel) if channel and word.text[-1] == "u" else source
    lines = [line.strip() for line in source.text.splitlines() if line.strip()]
    if not lines or len(lines) > _LINES or source.text[0] == UNKNOWN:
        rows = [[transformed(source)] * max(len(names), 1)]
    else:
        rows = [[part_of(source, field) for field in line.split(None, max(len(names) - 1, 0))] for line in lines]
    for column, name in enumerate(names or ["REPLY" if call.name == "read" else "MAPFILE"]):
        values = [row[column] for row in rows if column < len(row)] or [Data("")]
        shell.assign(name, values[0])
        # A loop's body is followed once, with each line as a value that the variable may have.
        (shell.scope.alternatives if call.name == "read" else shell.scope.arrays)[name] = values[call.name == "read" :]
    return NOTHING


def _printf(shell: "Shell", call: Call) -> Data:
    if len(call.words) < 3 or call.words[1].text != "-v":
        return run_program(call)
    shell.assign(call.words[2].text, run_program(call.child([call.words[0], *call.words[3:]])))
    return NOTHING


def _eval(shell: "Shell", call: Call) -> Data:
    code = joined(call.words[1:], " ")
    if code.decoded or code.text.lstrip().startswith(UNKNOWN):
        return run_code(call, SHELL, code)
    return shell.run_text(code, call.stdin)


def _source(shell: "Shell", call: Call) -> Data:
    trace = shell.trace
    if len(call.words) < 2:
        return NOTHING
    file = call.words[1]
    path = call.path(file.text)
    if _SETTINGS_FILE.search(path.rpartition("/")[2]) or trace.is_credential(path):
        trace.add(Read(path))
    text = trace.code(path) if path not in trace.scripts else None
    if not text:
        run_file(call, file, SHELL, call.words[2:])
        return COMPUTED
    # Unlike a script that is started, this one leaves its variables and functions behind.
    made = trace.written.get(path, NOTHING)
    trace.add(Run(Data(files=(path,), downloads=made.downloads, decoded=made.decoded)))
    trace.scripts.append(path)
    output = shell.run_text(with_text(made, text), call.stdin)
    trace.scripts.pop()
    return output


def _trap(shell: "Shell", call: Call) -> Data:
    operands = _operands(call)
    if len(operands) > 1 and operands[0].text != "-":
        shell.traps.append(operands[0])
    return NOTHING


def _alias(shell: "Shell", call: Call) -> Data:
    for word in _operands(call):
        name, equals, text = word.text.partition("=")
        if equals:
            shell.scope.aliases[name] = text
    return NOTHING


def _prefix(shell: "Shell", call: Call) -> Data:
    """`command`, `exec` and the like run the rest, which may be a builtin."""
    words = list(call.words[1:])
    while words and words[0].text.startswith("-"):
        option = words.pop(0).text
        if call.name == "command" and "v" in option.lower():
            return run_program(call.child([Data("which"), *words]))
        if option == "-a" and words:
            words.pop(0)
    shell.trace.descend()
    output = shell.dispatch(call.child(words), functions=call.name not in ("command", "builtin")) if words else NOTHING
    shell.trace.depth -= 1
    return output


def _nothing(shell: "Shell", call: Call) -> Data:
    return NOTHING


BUILTINS: dict[str, Callable[["Shell", Call], Data]] = {
    **dict.fromkeys(("cd", "pushd", "popd", "chdir"), _cd),
    **dict.fromkeys(("export", "declare", "typeset", "local", "readonly"), _declare),
    **dict.fromkeys(("read", "mapfile", "readarray"), _read),
    **dict.fromkeys(("source", "."), _source),
    **dict.fromkeys(("command", "builtin", "exec", "coproc", "noglob", "nocorrect"), _prefix),
    **dict.fromkeys((":", "true", "false", "exit", "return", "break", "continue", "wait", "shopt", "let"), _nothing),
    **dict.fromkeys(("umask", "ulimit", "disown", "jobs", "hash", "getopts", "unalias", "setopt", "fg"), _nothing),
    "set": _set,
    "shift": _shift,
    "unset": _unset,
    "printf": _printf,
    "eval": _eval,
    "trap": _trap,
    "alias": _alias,
}
