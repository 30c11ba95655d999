"""Binds a command's arguments: to a cmdlet's row, to a function of the script's own, or to a native program."""

import base64
import binascii
import re

from msgspec.structs import replace

from guardhook.effects.model import Act, Contact, Data, Invoke, Run
from guardhook.effects.scripts import files, processes
from guardhook.effects.scripts.flow import Flow
from guardhook.effects.scripts.table import Api
from guardhook.effects.scripts.values import Call, Value, derived, joined, literal, sequence

_SWITCHES = (
    *("recurse", "force", "append", "raw", "usebasicparsing", "whatif", "confirm", "nonewline", "passthru"),
    *("file", "directory", "wait", "nonewwindow", "skipcertificatecheck", "verbose", "asbytestream"),
)
_PARAMETERS = ("method", "body", "headers", "infile", "outfile", "filter", "include", "credential", "proxy", "form")
_SAME_AS = {"literalpath": "path", "filepath": "path", "inputobject": "value", "destinationpath": "destination"}
_SAME_AS |= {"newname": "destination", "rf": "recurse", "fr": "recurse", "f": "force"}
_FILTERS = ("?", "where", "where-object", "select", "select-object")
_CMD_SWITCH = re.compile(r"/[sqfy]", re.IGNORECASE)
_URL = re.compile(r"(?:https?|ftps?|wss?)://[^\s'\"]+", re.IGNORECASE)


def run_command(flow: Flow, program: Value, given: list[Value], piped: Value | None) -> Value:
    name = program.text.lower().rpartition("\\")[2]
    function = program if program.function else flow.variables.get(name)
    if function is not None:
        arguments, options = _bind(given, ())
        return flow.call(function, arguments, {f"${key}": value for key, value in options.items()})
    if name.removesuffix(".exe") in ("powershell", "pwsh", "cmd"):
        return _nested_shell(flow, given, piped)
    if name in ("curl", "wget") and any(each.text.lower()[1:] in ("uri", *_PARAMETERS) for each in given):
        name = "invoke-webrequest"
    if name == "new-object":
        return _new_object(flow, given)
    row = None if "." in name else flow.table.find(name)
    return _other(flow, program, given, piped) if row is None else _cmdlet(flow, row, name, given, piped)


def _bind(given: list[Value], parameters: tuple[str, ...]) -> tuple[list[Value], dict[str, Value]]:
    """A parameter may be shortened to any prefix."""
    arguments: list[Value] = []
    options: dict[str, Value] = {}
    known = (*parameters, *_SWITCHES, *_PARAMETERS, *_SAME_AS)
    waiting = ""
    for value in given:
        if value.name == "@":
            options |= {_SAME_AS.get(key.lower(), key.lower()): each for key, each in value.fields.items()}
        elif _CMD_SWITCH.fullmatch(value.text):
            options["recurse" if value.text.lower() == "/s" else "force"] = literal("true")
        elif value.text[:1] == "-" and value.text[1:2].isalpha():
            spelled, _, glued = value.text[1:].partition(":")
            spelled = spelled.lower()
            name = spelled if spelled in known else next((each for each in known if each.startswith(spelled)), spelled)
            name = _SAME_AS.get(name, name)
            options[name] = Value(replace(value.data, text=glued or "true"))
            waiting = "" if glued or name in _SWITCHES else name
        elif waiting:
            options[waiting], waiting = value, ""
        else:
            arguments.append(value)
    return arguments, options


def _cmdlet(flow: Flow, row: Api, name: str, given: list[Value], piped: Value | None) -> Value:
    trace = flow.trace
    loose, options = _bind(given, row.parameters)
    arguments = []
    for parameter in row.parameters:
        if parameter in options:
            arguments.append(options.pop(parameter))
        elif loose:
            arguments.append(loose.pop(0))
        else:
            arguments.append(piped or literal(""))
            piped = None
    call = Call(name, None, arguments + loose + ([piped] if piped else []), options)
    if call.switched_on("whatif"):
        return Value()
    if call.argument(0).text.lower().startswith("env:"):
        variable = call.argument(0).text[4:].lstrip("\\/")
        listed = processes.variable(trace, Call("", None, [literal(variable)] if variable.isidentifier() else [], {}))
        return listed if row.does in ("read", "entries", "same") else Value()
    if "infile" in options:
        options["infile"] = files.read(trace, Call("", None, [options["infile"]], {}))
    if "form" in options:
        parts = options["form"].fields.values()
        options["form"] = derived(files.read(trace, Call("", None, [p], {})) if p.name == "item" else p for p in parts)
    saved = options.pop("outfile", None)
    result = flow.apply(row, call)
    return files.write(trace, Call("", None, [saved, result], {})) if saved else result


def _new_object(flow: Flow, given: list[Value]) -> Value:
    arguments, options = _bind(given, ("typename", "argumentlist"))
    kind = options.get("typename") or (arguments.pop(0) if arguments else Value())
    listed = options.get("argumentlist") or (arguments[0] if arguments else sequence([]))
    name = kind.text.lower().removeprefix("system.")
    return flow.call(flow.library(name), listed.items if listed.items is not None else [listed])


def _nested_shell(flow: Flow, given: list[Value], piped: Value | None) -> Value:
    """cmd's common commands are aliases in PowerShell, so one reader does for both."""
    trace = flow.trace
    code = piped or literal("")
    for at, value in enumerate(given):
        option = value.text.lower()[1:] if value.text[:1] in ("-", "/") else ""
        rest = Value(joined((each.data for each in given[at + 1 :]), " "))
        if option and (option == "ec" or "encodedcommand".startswith(option)):
            trace.add(Run(replace(rest.data, decoded=True)))
            code = literal(_decoded(rest.text.partition(" ")[0]))
        elif option and "file".startswith(option):
            return processes.run_file(trace, Call("", None, given[at + 1 : at + 2], {}))
        elif option and (option == "k" or "command".startswith(option)):
            code = code if rest.text == "-" else rest
        else:
            code = code if option else value
            continue
        break
    return processes.evaluate(trace, Call("", None, [code], {}))


def _decoded(text: str) -> str:
    try:
        return base64.b64decode(text.encode(errors="replace")).decode("utf-16-le", "replace")
    except binascii.Error:
        return ""


def _other(flow: Flow, program: Value, given: list[Value], piped: Value | None) -> Value:
    """Native programs, and cmdlets with no row here, are looked up in the program tables."""
    trace, name = flow.trace, program.text.replace("\\", "/")
    blocks = [flow.call(each, [flow.element(piped or Value())]) for each in given if each.function]
    words = [word for each in given if not each.function for word in each.items or [each]]
    if blocks and name.lower() in ("%", "foreach", "foreach-object"):
        return derived(blocks)
    if piped and name.lower() in _FILTERS:  # of a listing, only some files are left
        return replace(piped, data=replace(piped.data, text=re.sub(r"/\*$", "/?*", piped.text)))
    call = Call(name, None, [], {"input": piped} if piped else {})
    output = processes.run_words(trace, [Value(replace(program.data, text=name)), *map(_slashed, words)], call)
    statement = joined([Data(name), *(word.data for word in words), *([piped.data] if piped else [])], " ")
    if "-" in name and Invoke((name, *(word.text for word in map(_slashed, words))), known=False) in trace:
        for word in words:
            for url in _URL.findall(word.text):
                trace.add(Contact(Act.SEND, Data(url), body=statement))
    return output


def _slashed(word: Value) -> Value:
    is_path = word.text.lstrip("@").startswith((".\\", "..\\", "~\\", "/"))
    return Value(replace(word.data, text=word.text.replace("\\", "/"))) if is_path else word
