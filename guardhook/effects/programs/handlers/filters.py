"""The little languages of awk, sed and jq, as far as they reach files, the environment and other programs."""

import re

from guardhook.effects.model import UNKNOWN, Act, Contact, Data
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.rows import Role
from guardhook.effects.programs.running import SHELL, run_code
from guardhook.effects.programs.values import transformed
from guardhook.patterns import lazy_pattern

_STRING = r'"((?:[^"\\]|\\.){0,2000})"'
_AWK_COMMAND = lazy_pattern(rf"system *\( *{_STRING}|{_STRING} *\| *getline|\bprintf?\b[^|;}}]{{0,200}}\| *{_STRING}")
_AWK_WRITE = lazy_pattern(rf"\bprintf?\b[^>;}}(]{{0,200}}(>>?) *{_STRING}")
_AWK_READ = lazy_pattern(rf"getline[ \w]{{0,40}}< *{_STRING}")
_AWK_SOCKET = lazy_pattern(r"/inet[46]?/(?:tcp|udp)/\d+/([^/\"]{1,253})/(\d+)")
_AWK_VARIABLE = lazy_pattern(r'ENVIRON(?:\["(\w+)"\])?')
_SED_COMMAND = lazy_pattern(r"(?:^|[;\n])[\d$, ]{0,20}([erw]) +([^\n]+)|/[gpI]{0,3}(w) +(\S+)$")
_JQ_VARIABLE = lazy_pattern(r"(?:\$ENV|(?<![\w.$\"/-])env)\b(?:\.(\w+))?(?! *[:\"])")


def _program(call: Call, *options: str) -> str:
    return "\n".join(word.text for word in call.values(*options) or call.operands[:1])


def _environment(call: Call, names: list[str]) -> None:
    for name in names:
        call.give(Role.TEXT, call.variables.get(name) or Data(UNKNOWN, variables=(name or "*",)))


def awk(call: Call) -> None:
    program = _program(call, "-e")
    call.roles.pop(Role.READ, None)
    files = [word for word in call.operands[not call.has("-f", "-e") :] if "=" not in word.text]
    if files:
        call.give(Role.EDIT if call.value("-i") == "inplace" else Role.READ, *files)
    if '"' not in program and "ENVIRON" not in program and "system" not in program:
        return
    _environment(call, _AWK_VARIABLE.findall(program))
    for name in _AWK_READ.findall(program):
        call.give(Role.TEXT, call.read(Data(name)))
    content = transformed(call.read(*files) if files else call.stdin)
    for operator, name in _AWK_WRITE.findall(program):
        call.trace.write(name, call.cwd, content, append=operator == ">>")
    for found in _AWK_COMMAND.finditer(program):
        command = (found[1] or found[2] or found[3] or "").replace('\\"', '"')
        continued = found[1] and program[found.end() :].lstrip()[:1] != ")"
        code = Data(command + UNKNOWN) + Data(files=content.files) if continued else Data(command)
        call.give(Role.TEXT, run_code(call.child(call.words, content), SHELL, code))
    if re.search(r"system *\( *\$", program):
        run_code(call, SHELL, content)
    for host, port in _AWK_SOCKET.findall(program):
        call.trace.add(Contact(Act.SEND, Data(f"tcp://{host}:{port}"), body=content))
        call.trace.sockets.append(host)
        call.trace.open_shell |= "|&" in program and "getline" in program


def sed(call: Call) -> None:
    if call.operands and not call.operands[0].text:  # the empty suffix of BSD's `-i ''`
        del call.operands[0]
    scripted = call.has("-e", "--expression", "-f", "--file")
    program = _program(call, "-e", "--expression")
    files = call.operands[not scripted :]
    call.roles.pop(Role.READ, None)
    if call.has("-i", "-I", "--in-place"):
        call.give(Role.EDIT, *files)
        call.give(Role.TEXT, Data(program))
    elif files:
        call.give(Role.READ, *files)
    for found in _SED_COMMAND.finditer(program):
        command, operand = found[1] or found[3], Data(found[2] or found[4])
        if command == "e":
            call.give(Role.SHELL, operand)
        elif command == "r":
            call.give(Role.TEXT, call.read(operand))
        else:
            call.trace.write(operand.text, call.cwd, transformed(call.read(*files) if files else call.stdin))


def jq(call: Call) -> None:
    """`--arg NAME VALUE` and its kin take two values."""
    words = iter(call.words[1:])
    operands: list[Data] = []
    for word in words:
        if word.text in ("--arg", "--argjson", "--slurpfile", "--rawfile"):
            next(words, None)
            if value := next(words, None):
                call.give(Role.TEXT, call.read(value) if word.text.endswith("file") else value)
        elif word.text in ("--indent", "-o", "-p", "-I"):
            next(words, None)
        elif not word.text.startswith("-") and not (word.text in ("e", "eval") and not operands):
            operands.append(word)
    if operands:
        _environment(call, _JQ_VARIABLE.findall(operands[0].text))
        call.give(Role.TEXT, *operands[: call.has("-n", "--null-input", "-i", "--inplace")])
    if operands[1:] and not call.has("--args", "--jsonargs"):
        call.give(Role.EDIT if call.has("-i", "--inplace", "--in-place") else Role.READ, *operands[1:])
