"""How values move through names, members and calls. Each language's reader drives this, and it drives the table.

Nothing is executed: every branch is taken once, a loop runs once for each item that is spelled out, and a function is
read where it is called, or at the end if nothing calls it.
"""

from collections.abc import Callable

from msgspec.structs import replace

from guardhook.effects.model import NOTHING, UNKNOWN, Data, Effects, Run
from guardhook.effects.scripts import files, processes, services
from guardhook.effects.scripts.operations import COLLECTORS, OPERATIONS, WRITERS
from guardhook.effects.scripts.relevance import is_idle
from guardhook.effects.scripts.table import Api, ApiTable
from guardhook.effects.scripts.trace import TooInvolved, Trace
from guardhook.effects.scripts.values import Call, Value, blurred, either, joined, literal, sources

_READINGS_OF_A_FUNCTION = 12
_UPLOADERS = {"put", "fastPut", "putFile", "upload", "upload!"}  # of a connection; they take a file's name
_LOOP_ITEMS = 32
_NAME_CHARACTERS = 200


class Flow:
    def __init__(self, trace: Trace, table: ApiTable, language: str = "") -> None:
        self._language = language
        self.trace = trace
        self.table = table
        self.variables: dict[str, Value] = {}
        self.returned: list[Value] = []
        self._uncalled: dict[Value, None] = {}
        self._running: set[Value] = set()
        self._modules: dict[str, Value] = {}
        self._in_loop = False

    def is_idle(self, source: str) -> bool:
        return is_idle(source, self._language, self.table, self.variables, self.trace)

    def name(self, name: str) -> Value:
        return self.trace.charge(self.variables.get(name) or self.library(name))

    def library(self, name: str) -> Value:
        return self._attribute(Value(name=name))

    def member(self, holder: Value, key: str) -> Value:
        name = f"{holder.name}.{key}"[-_NAME_CHARACTERS:]
        if key in holder.fields:
            return self.trace.charge(holder.fields[key])
        data = processes.variable_named(self.trace, key).data if holder.name == "environment" else blurred(holder.data)
        return self.trace.charge(self._attribute(Value(data, name, owner=holder, service=holder.service)))

    def index(self, holder: Value, key: Value) -> Value:
        if holder.items is not None and key.text.isdecimal() and len(key.text) < 9:
            return holder.items[int(key.text)] if int(key.text) < len(holder.items) else Value()
        return self.member(holder, key.text)

    def store(self, holder: Value, key: str, value: Value) -> None:
        """`holder.key = value`, or `holder[key] = value`."""
        holder.fields[key] = value
        self._absorb(holder, value.data)

    def call(self, callee: Value, arguments: list[Value], options: dict[str, Value] | None = None) -> Value:
        options = options or {}
        if callee.function is not None:
            return self.trace.charge(callee.function(arguments, options))
        if callee.name == "getattr" and len(arguments) > 1:
            return self.member(arguments[0], arguments[1].text)
        if callee.name in ("require", "import") and arguments and arguments[0].text.startswith(("./", "../")):
            suffixes = ("", ".js", ".ts", ".mjs", ".cjs")
            if own := self.own_module([arguments[0].text + suffix for suffix in suffixes]):
                return own
        call = Call(callee.name.removesuffix(".new"), callee.owner, arguments, options)
        row = self.table.find(call.name)
        if row is not None:
            result = self.apply(row, call)
        elif service := callee.service or self.table.service_of(call.name):
            result = services.service(self.trace, replace(call, receiver=_client(callee, service)))
        else:
            result = self._unlisted(call, callee)
        for argument in arguments:
            if argument.function is not None or call.name.endswith((".then", ".map", ".forEach")):
                result = self._call_back(argument, result, call)
        return self.trace.charge(result)

    def apply(self, row: Api, call: Call) -> Value:
        arguments, options = list(call.arguments), dict(call.options)
        if row.on_receiver:
            arguments.insert(0, call.receiver or Value())
        for parameter in row.parameters[len(arguments) :]:
            if not any(later in options for later in row.parameters):
                break
            arguments.append(options.pop(parameter) if parameter in options else Value(NOTHING))
        result = OPERATIONS[row.does](self.trace, Call(call.name, call.receiver, arguments, options))
        return replace(result, name=row.gives) if row.gives else result

    def function(
        self,
        parameters: dict[str, Value | None],
        read_body: Callable[[], Value | None],
        source: Callable[[], str] | None = None,
    ) -> Value:
        """A function of the script's own, given its parameters with their defaults."""
        readings = 0

        def run(arguments: list[Value], options: dict[str, Value]) -> Value:
            nonlocal readings
            self._uncalled.pop(value, None)
            given = joined(each.data for each in (*arguments, *options.values()))
            # A much-used helper is read again only for arguments that could change what it does.
            telling = sources(given) != NOTHING or "/" in given.text or "~" in given.text
            if value in self._running or (readings >= _READINGS_OF_A_FUNCTION and not telling):
                return Value(blurred(given))
            readings += 1
            bound = {name: default or Value() for name, default in parameters.items()}
            return self._read_function(
                value, bound | dict(zip(parameters, arguments, strict=False)) | options, read_body
            )

        value = Value(function=run, source=source)
        self._uncalled[value] = None
        return value

    def _read_function(self, function: Value, bound: dict[str, Value], read_body: Callable[[], Value | None]) -> Value:
        shadowed = {name: self.variables[name] for name in bound if name in self.variables}
        outer, self.returned = self.returned, []
        self.variables.update(bound)
        self._running.add(function)
        result = read_body() or Value()
        self._running.remove(function)
        for returned in self.returned:
            result = either(returned, result)
        self.returned = outer
        for name in bound:
            self.variables.pop(name, None)
        self.variables.update(shadowed)
        return result

    def loop(self, over: Value, *steps: Callable[[Value], object]) -> None:
        """Only the outermost loop over a list is unrolled, so that nesting cannot multiply the work."""
        nested, items = self._in_loop, tuple(over.items or ())
        unrolled = not nested and 0 < len(items) <= _LOOP_ITEMS
        self._in_loop = nested or unrolled
        for item in items if unrolled else (self.element(over),):
            for step in steps:
                step(item)
        self._in_loop = nested

    @staticmethod
    def element(collection: Value) -> Value:
        if collection.items is not None:
            return Value(blurred(collection.data), items=collection.items or None)
        if collection.name == "environment" or collection.fields:
            return Value(blurred(collection.data))
        return collection

    def own_module(self, spellings: list[str]) -> Value | None:
        """An imported file is read if a session wrote or downloaded it. Only the functions that get called count."""
        trace = self.trace
        for path in (trace.path(literal(spelling)) for spelling in spellings):
            if path not in self._modules and (code := trace.surroundings.code(path)):
                trace.add(Run(Data(files=(path,))))
                self._modules[path] = Value(fields=self.variables)
                uncalled, via = dict(self._uncalled), trace.via
                trace.via = path
                trace.read_code(code)
                self._uncalled, trace.via = uncalled, via
            if path in self._modules:
                return self._modules[path]
        return None

    def follow(self, code: str, read: Callable[[str], object]) -> Effects:
        """Read a whole script. If it is too involved, what was found so far still counts."""
        self.trace.read_code = read
        try:
            read(code)
            while self._uncalled:
                function = next(iter(self._uncalled))
                del self._uncalled[function]
                if not (function.source and self.is_idle(function.source())):
                    self.call(function, [])
        except (TooInvolved, RecursionError):
            self.trace.give_up(code)
        processes.note_reverse_shell(self.trace)
        return self.trace.effects()

    def _attribute(self, value: Value) -> Value:
        row = self.table.find(value.name)
        return self.apply(row, Call(value.name, value.owner, [], {})) if row and row.attribute else value

    def _unlisted(self, call: Call, callee: Value) -> Value:
        given = joined((each.data for each in (*call.arguments, *call.options.values()) if not each.function), " ")
        receiver, method = call.receiver, call.name.rpartition(".")[2]
        if receiver is None:
            return Value(blurred(callee.data + given), name=call.name)
        if receiver.connected and method not in ("on", "once", "then", "setEncoding") and not given.text.isdigit():
            if method in _UPLOADERS and not given.text.startswith(UNKNOWN):
                given = files.read(self.trace, call).data
            files.put(self.trace, receiver, given)
            given = NOTHING
        elif method in COLLECTORS and not (method in WRITERS and files.put(self.trace, receiver, given)):
            self._collect(receiver, call, given)
        if method == "get" and call.argument(0).text in receiver.fields:
            return receiver.fields[call.argument(0).text]
        # An object made by a library keeps the library's name, so that its methods can be looked up.
        name = call.name if method[:1].isupper() else ""
        return Value(
            blurred(receiver.data + given), name, address=receiver.address, connected=receiver.connected and not name
        )

    def _collect(self, holder: Value, call: Call, given: Data) -> None:
        if holder.items is not None:
            holder.items = holder.items + (call.argument(0).items or call.arguments)
        for key, value in (call.argument(0).fields | call.options).items():
            holder.fields[key] = value
        self._absorb(holder, given)

    def _absorb(self, holder: Value, data: Data) -> None:
        holder.data += Data(" ") + data
        self.trace.charge(holder)
        if (owner := holder.owner) is not None:
            owner.fields[holder.name.rpartition(".")[2]] = holder
            owner.data += sources(data)

    def _call_back(self, callback: Value, result: Value, call: Call) -> Value:
        """A callback is given what the call yields, whichever of its parameters that is meant for."""
        answers: list[Value] = []
        source = call.receiver if call.receiver is not None and call.receiver.items else result
        self.loop(source, lambda item: answers.append(self.call(callback, [item] * (3 if callback.function else 1))))
        if result.connected or result.path is not None:
            return result
        return Value(blurred(joined([sources(result.data), *(answer.data for answer in answers)])))


def _client(member: Value, service: str) -> Value:
    """`client.repos.delete` goes where `client` points."""
    while member.address is None and member.owner is not None:
        member = member.owner
    return Value(service=service, address=member.address)
