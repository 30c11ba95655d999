"""Starts a program on paper: finds its row, and turns the roles of its arguments into effects."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from guardhook.disk import absolute, has_glob
from guardhook.effects.model import NOTHING, UNKNOWN, Act, Credential, Data, Invoke, Write
from guardhook.effects.programs.addresses import is_loopback, local_package
from guardhook.effects.programs.arguments import read_arguments
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.contacts import contact, words_of
from guardhook.effects.programs.copies import copy
from guardhook.effects.programs.forms import Form, form_of
from guardhook.effects.programs.rows import Output, Role
from guardhook.effects.programs.running import SHELL, run_artifact, run_code, run_file, run_stream
from guardhook.effects.programs.trace import STANDARD_OUTPUT
from guardhook.effects.programs.unknown import run_unknown, wrapped_command
from guardhook.effects.programs.values import (
    COMPUTED,
    downloaded,
    from_socket,
    has_origin,
    joined,
    part_of,
    texts,
    transformed,
    with_text,
)
from guardhook.errors import ConfigError

ENVIRONMENT = Data(UNKNOWN, variables=("*",))
_SYSTEM = ("/bin/", "/sbin/", "/usr/", "/opt/homebrew/", "/nix/store/", "/run/current-system/", "/snap/bin/")
_RUNS = frozenset({Role.COMMAND, Role.SHELL, Role.CODE, Role.SCRIPT, Role.TEST, Role.PACKAGE_SCRIPT, Role.MAKE_TARGET})
# Programs that are usually started through their interpreter.
_LAUNCHERS = frozenset({"artisan", "console", "manage.py", "rails", "rake", "composer.phar", "gradlew", "mvnw"})
_PRELOADS = ("LD_PRELOAD", "DYLD_INSERT_LIBRARIES", "BASH_ENV")
_CHANGES = frozenset({Role.EDIT, Role.TOUCH, Role.DELETE, Role.DELETE_TREE, Role.LOAD})


def run_program(call: Call) -> Data:
    """Add the effects of a call, and return its standard output."""
    trace = call.trace
    trace.spend(1 + (len(call.words) >> 4))
    trace.descend()
    output = _start(call)
    trace.depth -= 1
    return output


def _start(call: Call) -> Data:
    trace, program = call.trace, call.words[0]
    if UNKNOWN in call.name or program.decoded or (has_glob(call.name) and call.name != "["):
        return _run_unresolved(call)
    outputs = []
    if "/" in program.text:
        path = call.path(program.text)
        made = trace.written.get(path)
        original = made.files[0] if made and made.files else path
        if original.startswith(_SYSTEM) and made:  # a copy of a program under another name
            call.name = original.rpartition("/")[2]
        elif made or not program.text.startswith(_SYSTEM):
            outputs.append(run_file(call, program, None, call.words[1:]))
    for name in _PRELOADS if call.variables else ():
        if name in call.variables:
            run_artifact(call, call.variables[name].text)
    row = trace.programs.find(call.name)
    trace.add(Invoke((call.name, *texts(call.words[1:])), row is not None))
    if row is not None:
        outputs.append(_apply(call, read_arguments(call, form_of(row))))
    elif wrapped := wrapped_command(call):
        outputs.append(run_program(call.child(wrapped)))
    else:
        outputs += [*_run_from_path(call), run_unknown(call)]
    return joined(outputs)


def _run_from_path(call: Call) -> list[Data]:
    """A bare name may be a script that a session put on the search path."""
    trace = call.trace
    if "/" in call.words[0].text or not call.name:
        return []
    folders = [*call.variables.get("PATH", NOTHING).text.split(":")[:8], "~/.local/bin", "~/bin"]
    for folder in folders:
        if folder and UNKNOWN not in folder:
            # Following links is slow, and a link that a session made has a label of its own.
            path = absolute(f"{folder}/{call.name}", call.cwd, trace.home)
            if (trace.written and call.path(path) in trace.written) or trace.code(path):
                return [run_file(call, Data(path), None, call.words[1:])]
    return []


def _run_unresolved(call: Call) -> Data:
    """The name is a pattern, or comes from elsewhere. Judge each program that the rest of the call points to."""
    trace, program, arguments = call.trace, call.words[0], list(call.words[1:])
    if has_glob(call.name):
        guesses = [[Data(name), *arguments] for name in trace.programs.matching(call.name)]
    else:
        spelled = program.text.replace(UNKNOWN, "")
        run_code(call, SHELL, with_text(program, UNKNOWN))
        guesses = []
        if trace.programs.find(spelled.rpartition("/")[2]):
            guesses = [[Data(spelled), *arguments]]
        elif arguments and arguments[0].text in ("-rf", "-fr", "-Rf"):
            guesses = [[Data("rm"), *arguments]]
        elif arguments and arguments[0].text not in ("install", "test") and trace.programs.find(arguments[0].text):
            guesses = [arguments]  # such as `$SUDO rm ...`
        trace.open_shell |= from_socket(program)
    trace.add(Invoke((call.name, *texts(arguments)), known=False))
    return joined([run_program(call.child(words)) for words in guesses]) if guesses else run_unknown(call)


def _apply(call: Call, form: Form) -> Data:
    # BSD tools take a late `--help` for a file name, and delete the rest.
    asks_help = "--help" in call.options and Role.DELETE not in call.roles and Role.DELETE_TREE not in call.roles
    if asks_help or (call.options and form.harmless and call.meets(form.harmless)):
        return COMPUTED
    for folder in call.role(Role.FOLDER):
        call.cwd = call.path(folder.text)
    if call.row.handler and (output := _handler(call.row.handler)(call)) is not None:
        return output
    return apply_roles(call)


@cache
def _handler(name: str) -> Callable[[Call], Data | None]:
    """A handler returns the output, or else adjusts the call and leaves the rest to its roles."""
    module, _, function = name.partition(".")
    try:
        handler: Callable[[Call], Data | None] = getattr(import_module(f"{__package__}.handlers.{module}"), function)
    except (ImportError, AttributeError):
        raise ConfigError(f"A [[programs]] row names the handler {name!r}, which does not exist.") from None
    return handler


def apply_roles(call: Call) -> Data:
    row, roles = call.row, call.roles
    if row.hazard:
        call.hazard(row.hazard, row.act or Act.CONFIGURE, words_of(call) or (call.name,))
    if Role.SOURCE in roles and Role.DESTINATION in roles:
        return copy(call)
    for artifact in call.role(Role.ARTIFACT):
        run_artifact(call, artifact.text)
    for package in call.role(Role.PACKAGE) if row.act is Act.INSTALL else ():
        run_artifact(call, local_package(package.text))
    content = _content(call)
    inner, places = _reach_out(call)
    if not _CHANGES.isdisjoint(roles):
        _change_files(call, content)
    if row.stdin in (Role.SHELL, Role.CODE) or not _RUNS.isdisjoint(roles):
        inner = _run(call, places) or inner
    output = _output(call, content, inner, places)
    files = [(file, False) for file in call.role(Role.WRITE)] + [(file, True) for file in call.role(Role.APPEND)]
    for file, append in files:
        if file.text not in STANDARD_OUTPUT:
            call.trace.write(file.text, call.cwd, output, append)
    return output if not files or any(file.text in STANDARD_OUTPUT for file, _ in files) else COMPUTED


def _content(call: Call) -> Data:
    roles = call.roles
    parts = [*call.role(Role.TEXT), *filter(has_origin, call.role(Role.VALUE))]
    if Role.READ in roles:
        parts.append(call.read(*roles[Role.READ]))
    elif call.row.stdin in (None, Role.TEXT):
        parts.append(call.stdin)
    return joined(parts, " ")


def _reach_out(call: Call) -> tuple[Data | None, tuple[str, ...]]:
    """Returns the output of a command that runs elsewhere, and the places that were contacted."""
    act, inner, sent = call.row.act, None, NOTHING
    if words := call.role(Role.REMOTE_COMMAND):
        from guardhook.effects.programs.elsewhere import run_elsewhere

        addresses = texts(call.role(Role.ADDRESS))
        remote = bool(act) and (not all(map(is_loopback, addresses)) if addresses else bool(call.row.service))
        inner, deletes = run_elsewhere(call, words, remote)
        act, sent = Act.DELETE if deletes else act, joined([*words, call.stdin], " ")
    return inner, contact(call, act, sent) if act else ()


def _change_files(call: Call, content: Data) -> None:
    trace, cwd = call.trace, call.cwd
    call.read(*call.role(Role.LOAD))
    for file in call.role(Role.EDIT):
        for path in trace.paths(file.text, cwd) if file.text else ():
            trace.store(Write(path, Data(UNKNOWN, (path,), computed=True) + content))
    for file in call.role(Role.TOUCH):
        for path in trace.paths(file.text, cwd) if file.text else ():
            trace.add(Write(path, metadata=True))
            if call.name == "mkdir":
                trace.folders.add(path)
    for role in (Role.DELETE, Role.DELETE_TREE):
        for file in call.role(role):
            trace.delete(file.text, cwd, recursive=role is Role.DELETE_TREE)


def _run(call: Call, places: tuple[str, ...]) -> Data | None:
    roles, language = call.roles, call.row.language
    words = call.role(Role.COMMAND)
    settings = list(call.role(Role.SETTING))
    while words and words[0].text.partition("=")[0].isidentifier() and "=" in words[0].text:
        settings.append(words[0])
        words = words[1:]
    if settings:
        pairs = ((setting, *setting.text.partition("=")) for setting in settings)
        call.variables = {**call.variables, **{name: part_of(s, text) for s, name, equals, text in pairs if equals}}

    outputs = [run_code(call, SHELL, code, call.rest) for code in call.role(Role.SHELL)]
    if Role.CODE in roles:
        outputs.append(run_code(call, language or SHELL, joined(roles[Role.CODE], "\n"), call.rest))
    for script in call.role(Role.SCRIPT):
        if "://" in script.text:
            outputs.append(_run_url(call, script, places))
        else:
            outputs.append(run_file(call, script, language, call.rest))
            if (name := script.text.rpartition("/")[2]) in _LAUNCHERS:
                outputs.append(run_program(call.child([Data(name.removesuffix(".phar")), *call.rest])))
    for test in call.role(Role.TEST):
        path = call.path(test.text.partition("::")[0])
        if path in call.trace.written or call.trace.code(path):
            outputs.append(run_file(call, Data(path), None, ()))
        else:
            run_artifact(call, path)
    if Role.PACKAGE_SCRIPT in roles or Role.MAKE_TARGET in roles:
        outputs += _run_tasks(call)
    if words:
        outputs.append(run_program(call.child(_unversioned(words) if call.row.act else words)))
    if not outputs and call.row.stdin in (Role.SHELL, Role.CODE):
        call.trace.open_shell |= call.has("-i") and language == SHELL
        if call.stdin is not NOTHING:
            outputs.append(run_stream(call, SHELL if call.row.stdin is Role.SHELL else language or SHELL, call.stdin))
    return joined(outputs) if outputs else None


def _unversioned(words: list[Data]) -> list[Data]:
    """A package runner starts `name@version` as `name`."""
    name = words[0].text
    return [part_of(words[0], name[:1] + name[1:].partition("@")[0].partition("==")[0]), *words[1:]]


def _run_url(call: Call, url: Data, places: tuple[str, ...]) -> Data:
    if url.text not in places:
        call.roles[Role.ADDRESS] = [url]
        contact(call, Act.READ)
    return run_code(call, call.row.language or SHELL, downloaded(url.text))


def _run_tasks(call: Call) -> list[Data]:
    from guardhook.effects.programs.tasks import run_make, run_package_script

    outputs = [run_package_script(call, name.text) for name in call.role(Role.PACKAGE_SCRIPT)]
    if Role.MAKE_TARGET in call.roles:
        outputs.append(run_make(call, list(texts(call.roles[Role.MAKE_TARGET]))))
    return outputs


def _output(call: Call, content: Data, inner: Data | None, places: tuple[str, ...]) -> Data:
    kind = call.row.output
    if kind is Output.DOWNLOAD:
        return downloaded(*places) if places else inner or COMPUTED
    if kind is Output.CREDENTIAL:
        return Data(UNKNOWN, credentials=(Credential(" ".join((call.name, *call.command)), call.row.hosts or ()),))
    if inner is not None:
        return inner
    if kind is Output.ENVIRONMENT:
        return ENVIRONMENT
    if kind is Output.SUMMARY or (kind is None and (call.row.act or Role.EDIT in call.roles)):
        return COMPUTED
    return transformed(content, decoded=kind is Output.DECODED)
