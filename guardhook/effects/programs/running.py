"""Code that a program runs: inline, piped in, or in a file."""

from collections.abc import Sequence

from msgspec.structs import replace

from guardhook.effects.model import NOTHING, UNKNOWN, Contact, Data, Effect, Effects, Run, Write
from guardhook.effects.programs import forks
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.trace import STANDARD_INPUT
from guardhook.effects.programs.values import COMPUTED, from_socket, has_origin, joined, transformed, with_text
from guardhook.patterns import lazy_pattern

SHELL = "shell"
_SCRIPTED = frozenset({"python", "javascript", "ruby", "perl", "php"})
_BY_SUFFIX = {
    **dict.fromkeys(("sh", "bash", "zsh", "bats", "command"), SHELL),
    **dict.fromkeys(("js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"), "javascript"),
    **{"py": "python", "rb": "ruby", "pl": "perl", "t": "perl", "php": "php", "ps1": "powershell"},
}
_SHEBANG = lazy_pattern(r"#!\s*(?:\S*/env\s+(?:-\S+\s+)*)?(\S+)")


def run_stream(call: Call, language: str, code: Data) -> Data:
    """Code that arrives on standard input, or through `<(...)`."""
    call.trace.open_shell |= from_socket(code)
    call.trace.code_inputs.update(code.files)
    return run_code(call.child(call.words, NOTHING), language, code, call.rest)


def run_code(call: Call, language: str, code: Data, arguments: Sequence[Data] = ()) -> Data:
    """Downloaded text that merely fills a gap in spelled-out code is data, not code."""
    if not (code.decoded or code.text.lstrip().startswith(UNKNOWN)):
        return _interpret(call, language, code, arguments)
    call.trace.add(Run(code))
    outputs = [follow(call, path, language, arguments) for path in code.files if path not in call.trace.written]
    if spelled := code.text.lstrip().lstrip(UNKNOWN).strip():
        outputs.append(_interpret(call, language, with_text(code, spelled), arguments))
    return joined([*outputs, COMPUTED])


def run_file(call: Call, file: Data, language: str | None, arguments: Sequence[Data]) -> Data:
    trace = call.trace
    if file.text in STANDARD_INPUT or file.text in trace.pipes:
        return run_stream(call, language or SHELL, call.read(file))
    outputs = []
    for path in trace.paths(file.text, call.cwd):
        made = trace.written.get(path, NOTHING)
        trace.add(Run(Data(files=(path,), downloads=made.downloads, decoded=made.decoded)))
        outputs.append(follow(call, path, language, arguments))
    return joined(outputs)


def run_artifact(call: Call, name: str) -> None:
    """The folder that the call starts in is the user's choice, wherever it came from."""
    for path in call.trace.paths(name, call.cwd) if name else ():
        if path != call.trace.start and call.trace.may_be_downloaded(path):
            call.trace.add(Run(Data(files=(path,))))


def follow(call: Call, path: str, language: str | None, arguments: Sequence[Data] = ()) -> Data:
    """Judge a file's code if a session wrote it. Otherwise it is a filter like any unknown program."""
    trace = call.trace
    text = trace.code(path)
    if text and path in trace.scripts:
        forks.note_recursion(trace, path, text)
        text = None
    if not text:
        return transformed(joined([call.stdin, *filter(has_origin, arguments)]))
    code = with_text(trace.written.get(path, NOTHING), text)
    trace.scripts.append(path)
    try:
        return _interpret(call, language or _language_of(call, path, text), code, [Data(path), *arguments])
    finally:
        trace.scripts.pop()


def _language_of(call: Call, path: str, text: str) -> str:
    if shebang := _SHEBANG.match(text[:200]):
        row = call.trace.programs.find(shebang[1].rpartition("/")[2])
        if row and row.language:
            return row.language
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return _BY_SUFFIX.get(suffix, "" if dot and call.name != path.rpartition("/")[2] else SHELL)


def _interpret(call: Call, language: str, code: Data, arguments: Sequence[Data]) -> Data:
    trace = call.trace
    trace.spend(len(code.text) >> 9)
    if language == SHELL:
        return trace.shell(call, code, arguments)
    forks.note_script(trace, code.text)
    if "guardhook" in code.text:  # the catalog looks for calls into its modules
        trace.add(Run(Data(code.text)))

    def run_shell(command: str) -> Effects:
        with trace.aside() as effects:
            output = trace.shell(call, with_text(code, command), ())
        return Effects(tuple(effects), output)

    if language == "powershell":
        from guardhook.effects.powershell import powershell_effects

        found = powershell_effects(code.text, call.cwd, trace.surroundings, run_shell)
    elif language in _SCRIPTED:
        from guardhook.effects.scripts import script_effects

        given = _input(call, arguments)
        found = script_effects(language, code.text, call.cwd, trace.surroundings, run_shell, given, tuple(call.rest))
    else:
        return transformed(call.stdin)
    for effect in found.items:
        effect = _completed(call, effect, code)
        trace.store(effect) if isinstance(effect, Write) else trace.add(effect)
    return transformed(_filled(call, found.output, code))


def _input(call: Call, arguments: Sequence[Data]) -> Data:
    """A script may take its data from its arguments as well as from standard input."""
    named = [word.text for word in arguments if word.text[:1] != "-" and len(word.text) < 300]
    secrets = [call.trace.content(name, call.cwd, False) for name in named if call.trace.is_credential(call.path(name))]
    return joined([call.stdin, *filter(has_origin, arguments), *secrets])


def _completed(call: Call, effect: Effect, code: Data) -> Effect:
    if isinstance(effect, Contact):
        return replace(effect, address=_filled(call, effect.address, code), body=_filled(call, effect.body, code))
    if isinstance(effect, Run) and effect.code.text.strip() == UNKNOWN:
        return replace(effect, code=_filled(call, effect.code, code))
    return effect


def _filled(call: Call, data: Data, code: Data) -> Data:
    """Add what the shell put into the code's gaps, and into the variables that it reads."""
    gaps = [code] if UNKNOWN in data.text and UNKNOWN in code.text else []
    extra = [
        with_text(value, "") for value in gaps + [call.variables[n] for n in data.variables if n in call.variables]
    ]
    return joined([data, *extra])
