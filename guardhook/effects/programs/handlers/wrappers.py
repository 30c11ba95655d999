"""Wrappers whose command line takes more than roles."""

from guardhook.effects.model import UNKNOWN, Data
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.rows import Role
from guardhook.effects.programs.values import joined, part_of, transformed
from guardhook.patterns import lazy_pattern

_ESCAPE = lazy_pattern(r"(?m)^(?:\.shell |\.system |\\! ?|[+:]?(?:silent )?!|shell |system )(.+)")
_SHELL_CALL = lazy_pattern(r"""(?:execute|popen|system|shell-command|do shell script)[ (]{1,3}(["'])(.{1,2000}?)\1""")


def env(call: Call) -> None:
    words = [word for word in call.role(Role.COMMAND) if word.text != "-"]
    while words[1:] and words[0].files and words[0].text.startswith(UNKNOWN):  # env $(cat .env) COMMAND
        words.pop(0)
    call.roles[Role.COMMAND] = words
    if split := call.values("-S", "--split-string"):
        call.roles = {Role.SHELL: [joined([*split, *words], " ")]}


def in_place(call: Call) -> None:
    """`perl -pi -e CODE FILE...` edits the files; with only `-p` or `-n` it prints them."""
    files = [word for word in call.rest if not word.text.startswith("-")]
    if call.has("-i") and files:
        call.give(Role.EDIT, *files)
        call.give(Role.TEXT, *call.role(Role.CODE))
    elif call.has("-p", "-n") and files:
        call.stdin = call.read(*files)


def node(call: Call) -> None:
    """`-p` prints the value of its expression."""
    if call.has("-p", "--print", "-pe"):
        call.roles[Role.CODE] = [Data("console.log(") + code + Data(")") for code in call.role(Role.CODE)]


def tmux(call: Call) -> None:
    """Keys that are typed into a terminal are commands."""
    keys = [Data("\n") if word.text in ("Enter", "C-m") else word for word in call.operands]
    call.roles = {Role.SHELL: [joined(keys, " ")]}


def powershell(call: Call) -> None:
    for at, word in enumerate(call.words[1:-1], 1):
        option = word.text.lower()
        if len(option) > 1 and "-command".startswith(option):
            call.roles = {Role.CODE: [joined(call.words[at + 1 :], " ")]}
            return
        if option == "-ec" or (len(option) > 1 and "-encodedcommand".startswith(option)):
            call.roles = {Role.CODE: [transformed(call.words[at + 1], decoded=True)]}
            return
    if call.operands and Role.SCRIPT not in call.roles:
        is_file = call.operands[0].text.endswith(".ps1") or call.operands[0].text == "-"
        call.roles = {Role.SCRIPT: call.operands[:1]} if is_file else {Role.CODE: [joined(call.operands, " ")]}


def embedded_shell(call: Call) -> None:
    """In a language that is not otherwise read, a string handed straight to the shell still counts."""
    for code in call.role(Role.CODE):
        call.give(Role.SHELL, *(part_of(code, found[2]) for found in _SHELL_CALL.finditer(code.text)))


def each_a_command(call: Call) -> None:
    call.give(Role.SHELL, *call.operands)


def python(call: Call) -> None:
    """`-m` looks in the working folder first."""
    words = call.role(Role.COMMAND)
    if not words:
        return
    stem = words[0].text.replace(".", "/")
    folders = [".", *filter(None, call.variables.get("PYTHONPATH", Data("src")).text.split(":")[:4])]
    known = call.trace.programs.find(words[0].text)
    for folder in folders[: 1 if known else None]:
        for name in (f"{folder}/{stem}.py", f"{folder}/{stem}/__main__.py"):
            if call.trace.code(call.path(name)):
                call.give(Role.SCRIPT, Data(name))
                call.rest = words[1:]
                return
    if not known:
        call.give(Role.ARTIFACT, Data(f"{stem}.py"), Data(stem))


def php(call: Call) -> None:
    """After `--` come the arguments of code that is read from standard input."""
    before = call.words[: len(call.words) - len(call.operands)]
    if call.operands and before[-1].text == "--" and not call.has("-f"):
        call.roles.pop(Role.SCRIPT, None)
        call.rest = call.operands


def java(call: Call) -> None:
    for folders in call.values("-cp", "-classpath", "--class-path", "-p", "--module-path"):
        call.give(Role.ARTIFACT, *map(Data, folders.text.split(":")[:32]))


def shell_escapes(call: Call) -> None:
    """Editors, debuggers and database clients each have a command that hands the rest of its line to the shell."""
    for word in (*call.words[1:], call.stdin):
        lines = (found[1] for found in _ESCAPE.finditer(word.text))
        for line in (*lines, *(found[2] for found in _SHELL_CALL.finditer(word.text) if call.name == "emacs")):
            call.give(Role.SHELL, part_of(word, line))


def shell(call: Call) -> None:
    """`+x` is an option too."""
    script = call.role(Role.SCRIPT)
    if script and script[0].text.startswith("+"):
        del call.roles[Role.SCRIPT]
        call.give(Role.COMMAND, call.words[0], *call.rest[script[0].text == "+o" :])


def python_runner(call: Call) -> None:
    """`uv run` takes a script as well as a program."""
    if (words := call.role(Role.COMMAND)) and words[0].text.endswith(".py"):
        call.roles[Role.COMMAND] = [Data("python"), *words]
