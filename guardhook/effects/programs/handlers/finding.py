"""find, fd and xargs, which run a command on what they find. What is found is spelled as a glob."""

from guardhook.effects.model import NOTHING, UNKNOWN, Data
from guardhook.effects.programs.apply import run_program
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.running import SHELL, run_code
from guardhook.effects.programs.trace import EVERYTHING, SOME_FILES
from guardhook.effects.programs.values import COMPUTED, joined, part_of, transformed, with_text

_NAMING = frozenset({"-name", "-iname", "-path", "-ipath", "-wholename"})
_EXECUTING = frozenset({"-exec", "-execdir", "-ok", "-okdir"})
_NOT_NARROWING = frozenset(
    {"-type", "-maxdepth", "-mindepth", "-depth", "-xdev", "-mount", "-print", "-print0", "-delete", "-o", "-a", "-or"}
    | {"-prune", "-not"}
)


def find(call: Call) -> Data:
    words = [word for word in call.words[1:] if word.text not in ("-H", "-L", "-P", "-E", "-x")]
    start = next((at for at, word in enumerate(words) if word.text[:1] in ("-", "(", "!")), len(words))
    roots = [word.text for word in words[:start]] or ["."]
    names: list[str] = []
    commands: list[list[Data]] = []
    narrowed = deletes = False
    rest, previous = iter(words[start:]), ""
    for word in rest:
        text = word.text
        if text in _EXECUTING:
            commands.append([])
            while (part := next(rest, None)) and part.text not in (";", "+"):
                commands[-1].append(part)
        elif text in _NAMING:
            pattern = next(rest, NOTHING).text
            if previous not in ("!", "-not"):
                names.append(pattern.removeprefix("./").removeprefix("*/"))
        elif text in ("-fprint", "-fprintf", "-fls", "-fprint0"):
            call.trace.write(next(rest, NOTHING).text, call.cwd, COMPUTED)
        elif text[:1] == "-" and text not in _NOT_NARROWING:
            narrowed = True
        elif text in ("-o", "-or") and previous == "-prune":  # the names so far are what is left out
            names.clear()
        narrowed |= previous == "-type" and text not in ("f", "d")
        deletes |= text == "-delete"
        previous = text
    found = _patterns(call, roots, names, narrowed)
    for pattern in found if deletes else ():
        call.trace.delete(pattern, call.cwd)
    outputs = [_run_on(call, command, "{}", Data(pattern)) for command in commands for pattern in found]
    return joined(outputs) if commands else Data("".join(f"{pattern}\n" for pattern in found), computed=True)


def fd(call: Call) -> Data:
    words = list(call.words)
    start = next((at for at, word in enumerate(words) if word.text in ("-x", "-X", "--exec", "--exec-batch")), None)
    command = [word for word in words[start + 1 :] if word.text != ";"] if start else []
    operands = [word.text for word in call.operands[: len(call.operands) - sum(w in call.operands for w in command)]]
    pattern = operands[0].replace("\\", "").strip("^$") if operands and operands[0] != "." else ""
    names = [f"*.{suffix.text}" for suffix in call.values("-e", "--extension")] or [f"{pattern}*"] * bool(pattern)
    found = _patterns(call, operands[1:] or ["."], names, narrowed=False)
    if not command:
        return Data("".join(f"{pattern}\n" for pattern in found), computed=True)
    command += [] if any("{}" in word.text for word in command) else [Data("{}")]
    return joined([_run_on(call, command, "{}", Data(pattern)) for pattern in found])


def _patterns(call: Call, roots: list[str], names: list[str], narrowed: bool) -> list[str]:
    tails = [f"/**/{name}" for name in names if name != "*"] or [SOME_FILES if narrowed else EVERYTHING]
    call.trace.spend(len(roots) * len(tails))
    return [root.rstrip("/") + tail for root in roots for tail in tails]


def xargs(call: Call) -> Data:
    command = list(call.operands) or [Data("echo")]
    source = call.read(*call.values("-a", "--arg-file")) if call.has("-a", "--arg-file") else call.stdin
    listed = next((at for at, word in enumerate(command) if word.text == ":::"), None)
    if listed is not None:
        command, source = command[:listed], joined(command[listed + 1 :], "\n")
    mark = call.value("-I", "-J", "--replace") or ("{}" if call.has("-i", "--replace") else "")
    if call.name == "parallel":
        mark = "{}"
        command += [] if any(mark in word.text for word in command) else [Data(mark)]
    items = _items(source, by_line=bool(mark))
    if not mark:
        return run_program(call.child([*command, *items], NOTHING))
    return joined([_run_on(call, command, mark, item) for item in items])


def _items(source: Data, by_line: bool) -> list[Data]:
    text = source.text.replace("\0", "\n").strip()
    if not text or text[0] == UNKNOWN:
        return [] if source is NOTHING else [transformed(source)]
    return [
        part_of(source, item.strip("'\" ")) for item in dict.fromkeys(text.splitlines() if by_line else text.split())
    ]


def _run_on(call: Call, command: list[Data], mark: str, item: Data) -> Data:
    call.trace.spend(sum(word.text.count(mark) for word in command) * len(item.text) >> 8)
    words = [
        with_text(word + item, word.text.replace(mark, item.text)) if mark in word.text else word for word in command
    ]
    if call.name == "parallel":
        return run_code(call, SHELL, joined(words, " "))
    return run_program(call.child(words, NOTHING)) if words else NOTHING
