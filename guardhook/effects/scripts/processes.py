"""Library calls that start programs, run code or read the environment."""

import posixpath
import shlex

from msgspec.structs import replace

from guardhook.effects.model import NOTHING, UNKNOWN, Act, Contact, Data, Effect, Hazard, Run, Write
from guardhook.effects.scripts.trace import Trace
from guardhook.effects.scripts.values import Call, Value, blurred, either, joined, literal, sources

_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "cmd", "cmd.exe", "powershell", "powershell.exe", "pwsh"}


def shell(trace: Trace, call: Call) -> Value:
    """One text is a command line; a list is a program and its arguments."""
    first = call.argument(0)
    first = first.fields.get("cmd", first)
    if first.items is not None:
        return run_words(trace, first.items, call)
    return run_line(trace, first.data, call)


def spawn(trace: Trace, call: Call) -> Value:
    """A program and its arguments, in a list or one by one. A single text is a command line."""
    given = [argument for argument in call.arguments if argument.function is None and not argument.fields]
    words = [word for argument in given for word in (argument.items if argument.items is not None else [argument])]
    if len(words) == 1 or call.switched_on("shell"):
        return run_line(trace, joined((word.data for word in words), " "), call)
    return run_words(trace, words, call)


def start(trace: Trace, call: Call) -> Value:
    """A program, and arguments that are joined into a command line without quoting."""
    program = call.argument(0).data
    quoted = replace(program, text=shlex.quote(program.text.replace("\\", "/")))
    return run_line(trace, joined((quoted, call.argument(1).data), " "), call)


def replace_process(trace: Trace, call: Call) -> Value:
    """The `exec` family, where the program's name is given twice."""
    return spawn(trace, replace(call, arguments=call.arguments[1:]))


def run_words(trace: Trace, words: list[Value], call: Call) -> Value:
    return run_line(trace, joined((replace(word.data, text=shlex.quote(word.text)) for word in words), " "), call)


def run_line(trace: Trace, command: Data, call: Call) -> Value:
    words = command.text.replace("'", "").split()
    if not words:
        return Value()
    if words[0].startswith(UNKNOWN):
        return _run_unread(trace, command)
    if posixpath.basename(words[0]) in _SHELLS and all(_only_redirects(word) for word in words[1:]):
        trace.offers_shell = True
    given = call.option("input") or call.option("stdin")
    folder = trace.path(option) if (option := call.option("cwd")) else trace.cwd
    line = command.text if given is None else f"printf %s {shlex.quote(given.text)} | {command.text}"
    effects = trace.run_shell(line if folder == trace.first_cwd else f"cd {shlex.quote(folder)}\n{line}")
    hidden = sources(command if given is None else command + given.data)
    for effect in effects.items:
        trace.add(_with_hidden(effect, hidden))
    trace.printed.append(sources(effects.output))
    return Value(blurred(effects.output + hidden))


def _only_redirects(word: str) -> bool:
    return word == "-i" or word.lstrip("012").startswith(("<&", ">&"))


def _with_hidden(effect: Effect, hidden: Data) -> Effect:
    """The shell saw only a mark where the script put a value in. Give each mark back what it stood for."""

    def restored(data: Data) -> Data:
        return data + hidden if UNKNOWN in data.text else data

    if hidden == NOTHING:
        return effect
    if isinstance(effect, Contact):
        return replace(effect, address=restored(effect.address), body=restored(effect.body), auth=restored(effect.auth))
    if isinstance(effect, Write):
        return replace(effect, data=restored(effect.data))
    if isinstance(effect, Run):
        return replace(effect, code=restored(effect.code))
    return effect


def evaluate(trace: Trace, call: Call) -> Value:
    code = call.argument(0).data
    if UNKNOWN in code.text or sources(code) != NOTHING:
        _run_unread(trace, code)
    if code.text.strip(UNKNOWN) and not code.decoded:
        trace.read_code(code.text)
    return Value(blurred(replace(code, decoded=False)))


def _run_unread(trace: Trace, code: Data) -> Value:
    trace.add(Run(code))
    if trace.socket is not None and trace.socket.text in code.downloads:
        trace.offers_shell = True
    return Value(blurred(sources(code)))


def run_file(trace: Trace, call: Call) -> Value:
    trace.add(Run(Data(files=(trace.path(call.argument(0)),))))
    return Value()


def hand_over(trace: Trace, call: Call) -> Value:
    """`dup2`: a standard stream is pointed at something else."""
    trace.offers_shell |= any(argument.data.downloads for argument in call.arguments)
    return Value()


def note_reverse_shell(trace: Trace) -> None:
    if trace.socket is not None and trace.offers_shell:
        trace.add(Hazard("exec.reverse_shell", trace.socket.text, Act.RUN, ("reverse", "shell")))


def environment(trace: Trace, call: Call) -> Value:
    return Value(Data(UNKNOWN, variables=("*",)), name="environment")


def variable(trace: Trace, call: Call) -> Value:
    if not call.arguments:
        return environment(trace, call)
    value = variable_named(trace, call.argument(0).text)
    return either(value, call.arguments[1]) if len(call.arguments) > 1 else value


def variable_named(trace: Trace, name: str) -> Value:
    if name.upper() in ("HOME", "USERPROFILE"):
        return literal(trace.surroundings.home)
    if name.upper() in ("TMPDIR", "TEMP", "TMP"):
        return literal("/tmp")
    return Value(trace.surroundings.variable(name) or Data(UNKNOWN, variables=("*" if UNKNOWN in name else name,)))
