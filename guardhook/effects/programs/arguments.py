"""Reads a call's arguments by its row: picks the case, and gives each argument its roles."""

from collections.abc import Callable
from functools import cache

from guardhook.effects.model import UNKNOWN, Data
from guardhook.effects.programs.addresses import is_address, is_loopback
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.forms import Form
from guardhook.effects.programs.rows import Role
from guardhook.effects.programs.sql import statements
from guardhook.effects.programs.values import joined, texts, with_text
from guardhook.errors import ConfigError

_COMMAND_WORDS = 12
_SQL_OPTIONS = ("--command=", "--execute=", "--query=")
_UNLISTED = (Role.VALUE,)


def read_arguments(call: Call, form: Form) -> Form:
    taken = 0
    _split(call, form, taken)
    while form.case.cases and (found := _choose(call, form, taken)):
        form, taken = found
    _assign_roles(call, form, taken)
    call.row = form.row
    call.command = list(texts(call.operands[:taken]))
    del call.operands[:taken]
    return form


def _choose(call: Call, parent: Form, taken: int) -> tuple[Form, int] | None:
    words = [operand.text for operand in call.operands[taken : taken + _COMMAND_WORDS]]
    current = parent
    for form in parent.candidates(words[0] if words else ""):
        count = form.words_matched(words)
        if count is None:
            continue
        if _reads_differently(form, current):
            _split(call, current := form, taken + count)
        if _holds(call, form, taken + count):
            return form, taken + count
    if current is not parent:
        _split(call, parent, taken)
    return None


def _reads_differently(form: Form, other: Form) -> bool:
    return (
        form.options is not other.options
        or form.handover is not None
        or other.handover is not None
        or form.row.single_dash != other.row.single_dash
    )


def _holds(call: Call, form: Form, taken: int) -> bool:
    if (form.when and not call.meets(form.when)) or (form.unless and call.meets(form.unless)):
        return False
    if form.case.remote or form.case.matches:
        _assign_roles(call, form, taken)
    if form.case.remote and not call.trace.elsewhere:
        addresses = call.role(Role.ADDRESS) + [url for url in call.role(Role.URL) if is_address(url.text)]
        if all(is_loopback(address.text) for address in addresses):
            return False
    if form.case.matches:
        # A statement does the same from a file that the session wrote as on the command line.
        files = [call.path(file.text) for file in call.role(Role.UPLOAD)] + list(call.stdin.files)
        inputs = [call.stdin.text, *(call.trace.code(path) or "" for path in files)]
        words = list(texts(call.words[1:]))
        if form.row.language == "sql":
            inputs = list(map(statements, inputs))
            words = [word.partition("=")[2] if word.startswith(_SQL_OPTIONS) else word for word in words]
            words = list(map(statements, words))
        text = "\n".join(filter(None, (" ".join(words), *inputs)))
        return bool(_searcher(form.case.matches)(text.encode("utf-8", "replace")))
    return True


@cache
def _searcher(pattern: str) -> Callable[[bytes], object]:
    import re2

    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    try:
        search: Callable[[bytes], object] = re2.compile(b"(?m)" + pattern.encode(), options).search
    except re2.error:
        raise ConfigError(f"`matches` of a [[programs]] row is no RE2 expression: {pattern}") from None
    return search


def _split(call: Call, form: Form, taken: int) -> None:
    """Into options and operands."""
    words = call.words
    call.given = []
    options: dict[str, list[Data]] = {}
    operands: list[Data] = []
    last = -1 if form.handover is None else taken + form.handover
    at = 1
    while at < len(words):
        word = words[at]
        text = word.text
        at += 1
        if text[:1] != "-" or text == "-":
            operands.append(word)
            if len(operands) == last + 1:
                break
            continue
        if text == "--":
            if len(operands) >= taken:
                break
            continue
        known = form.options if len(operands) >= taken else form.leading_options
        name, value = _option(text, known, bool(form.row.single_dash), options)
        values = []
        roles = known.get(name)
        if value is not None:
            values.append(with_text(word, value))
        elif at < len(words):
            other = roles is None and "*" in known and name[:2] == "--" and not words[at].text.startswith("-")
            if other or (roles and Role.SWITCH not in roles):
                values.append(words[at])
                at += 1
        if roles and Role.COMMAND in roles:
            values += words[at:]
            at = len(words)
        options.setdefault(name, []).extend(values)
        if values:
            call.given.append((roles or known.get("*", _UNLISTED), values))
    operands += words[at:]
    call.options, call.operands = options, operands


def _option(
    text: str, known: dict[str, tuple[Role, ...]], single_dash: bool, options: dict[str, list[Data]]
) -> tuple[str, str | None]:
    """The option that a word ends with, and the value glued to it. Switches before it go into `options`."""
    if text in known:
        return text, None
    name, equals, value = text.partition("=")
    if text[1] == "-" or single_dash or (equals and value and name in known):
        return name, value if equals else None
    for at in range(1, len(text) - 1):
        name = "-" + text[at]
        if name in known and known[name] != (Role.SWITCH,):
            return name, text[at + 1 :]
        options.setdefault(name, [])
    return "-" + text[-1], None


def _assign_roles(call: Call, form: Form, taken: int) -> None:
    call.roles = {}
    roles = call.roles
    for given, values in call.given:
        for role in given:
            roles.setdefault(role, []).extend(values)
    _assign_operands(call, form, call.operands[taken:])
    for name, variable_roles in form.variables:
        if name in call.variables and call.variables[name].text:
            for role in variable_roles:
                roles.setdefault(role, [call.variables[name]])
    for role, text in form.row.implied.items():
        roles.setdefault(role, [Data(text, computed=UNKNOWN in text)])


def _assign_operands(call: Call, form: Form, operands: list[Data]) -> None:
    specs, repeated, roles = form.operands, form.repeated, call.roles
    if repeated is not None:
        specs = specs[:repeated] + [specs[repeated]] * max(len(operands) - len(specs) + 1, 0) + specs[repeated + 1 :]
    call.rest = []
    for at, operand in enumerate(operands):
        for role in specs[at] if at < len(specs) else _UNLISTED:
            if role is Role.COMMAND or role is Role.REMOTE_COMMAND:
                call.give(role, *operands[at + (operand.text == "--") :])
                return
            if role is Role.SCRIPT and (Role.CODE in roles or Role.SHELL in roles or Role.COMMAND in roles):
                call.rest = operands[at:]
                return
            if role is Role.SHELL and repeated is not None and at >= repeated:
                call.give(role, joined(operands[at:], " "))
                return
            roles.setdefault(role, []).append(operand)
            if role is Role.SCRIPT or role is Role.SHELL:
                call.rest = operands[at + 1 :]
                return
