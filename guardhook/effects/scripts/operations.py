"""The operations that a row of apis/*.toml can name, and those of them that only pass values on."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from guardhook.effects.model import Run
from guardhook.effects.scripts import files, network, processes, services
from guardhook.effects.scripts.trace import Trace
from guardhook.effects.scripts.values import Call, Value, blurred, joined, literal, mapping, sequence, sources

Operation = Callable[[Trace, Call], Value]

# Methods that need no row: on any object, they put their arguments into it.
WRITERS = {"write", "writelines", "writestr", "writerow", "end", "puts", "print", "printf", "syswrite", "<<"}
COLLECTORS = WRITERS | {"append", "push", "add", "update", "extend", "insert", "set", "attach", "set_content"}
_PLACEHOLDER = re.compile(r"\{[^{}]{0,40}\}|%[sdr]")


def same(trace: Trace, call: Call) -> Value:
    return replace(call.argument(0), owner=None)


def measure(trace: Trace, call: Call) -> Value:
    """A length, a test or a digest: the result does not hold what went in."""
    return Value()


def decode(trace: Trace, call: Call) -> Value:
    return Value(replace(blurred(call.argument(0).data), decoded=True))


def decode_as(trace: Trace, call: Call) -> Value:
    """The second argument names the encoding."""
    hides = call.argument(1).text.lower().startswith(("base", "hex", "rot", "zlib"))
    return decode(trace, call) if hides else same(trace, call)


def fill(trace: Trace, call: Call) -> Value:
    """A format string and its values."""
    template, values = call.argument(0), [*call.arguments[1:], *call.options.values()]
    waiting = iter(values)
    text = _PLACEHOLDER.sub(lambda _: next(waiting, Value()).text, template.text)
    unused = [value.data for value in waiting]
    return Value(joined([replace(template.data, text=text), *unused, *(sources(value.data) for value in values)]))


def join(trace: Trace, call: Call) -> Value:
    """A separator and a list, in either order."""
    first, second = call.argument(0), call.argument(1)
    parts, separator = (first, second) if first.items is not None else (second, first)
    if parts.items is None:
        return Value(blurred(first.data + second.data))
    return Value(joined((item.data for item in parts.items), separator.text[:16]))


def split(trace: Trace, call: Call) -> Value:
    """A command line that is cut into words stays the same command line."""
    whole = call.argument(0)
    return Value(whole.data if call.argument(1).text in ("", " ") else blurred(whole.data))


def record(trace: Trace, call: Call) -> Value:
    built = mapping(call.argument(0).fields | call.options)
    return built if built.fields and not call.arguments else replace(built, data=call.argument(0).data + built.data)


def collect(trace: Trace, call: Call) -> Value:
    return mapping(call.options) if call.options else sequence(call.arguments)


def module(trace: Trace, call: Call) -> Value:
    name = call.argument(0).text
    if name.startswith(("https://", "http://")):
        trace.add(Run(network.request(trace, call).data))
    elif name.endswith(".json"):
        return files.read(trace, call)
    elif name.startswith("/"):
        processes.run_file(trace, call)
    return Value(name=name.removeprefix("node:").replace("/", "."))


def arguments(trace: Trace, call: Call) -> Value:
    """Python, Node and PHP put the script's own name first."""
    given = [Value(argument) for argument in trace.arguments]
    if not given:
        return Value()
    return sequence(given if "ARGV" in call.name else [Value(), *given])


def terminal(trace: Trace, call: Call) -> Value:
    return Value(name="stdout")


def show(trace: Trace, call: Call) -> Value:
    """The first argument, or `file=`, may be where the rest goes."""
    data = joined((argument.data for argument in call.arguments), " ")
    rest = joined((argument.data for argument in call.arguments[1:]), " ")
    if not files.put(trace, call.argument(0), rest) and not files.put(trace, call.options.get("file", Value()), data):
        trace.printed.append(data)
    return Value()


def pour(trace: Trace, call: Call) -> Value:
    """The first argument is written to the second."""
    source, sink = call.argument(0), call.argument(1)
    if not files.put(trace, sink, blurred(source.data)):
        sink.data += source.data
    return sink


def interpreter(trace: Trace, call: Call) -> Value:
    return literal("python" if call.name.startswith("sys.") else "node")


_PURE: tuple[Operation, ...] = (
    *(same, measure, decode, decode_as, fill, join, split, record, collect, arguments, interpreter, network.url_part),
    *(files.path, files.parent, files.home, files.working_folder),
    *(files.listing, files.entries, files.children, files.descendants),
)
_INERT: tuple[Operation, ...] = (
    *(*_PURE, terminal, show, pour, files.temporary, files.change_folder, files.standard_input),
    *(network.client, network.server, network.set_option, network.authenticate),
)
_ACTIVE: tuple[Operation, ...] = (
    *(
        module,
        files.search,
        files.read,
        files.open_file,
        files.create,
        files.write,
        files.append,
        files.touch,
        files.copy,
    ),
    *(files.move, files.link, files.archive, files.open_archive, files.pack, processes.run_file),
    *(processes.environment, processes.variable),
)
_WEIGHTY: tuple[Operation, ...] = (
    *(files.delete, files.delete_each, files.delete_tree, files.download),
    *(network.request, network.stream_request, network.connect, network.attach, network.datagram),
    *(network.look_up, network.mail, network.upload),
    *(processes.shell, processes.spawn, processes.replace_process, processes.evaluate, processes.hand_over),
    *(processes.start, services.service),
)
OPERATIONS = {operation.__name__: operation for operation in (*_INERT, *_ACTIVE, *_WEIGHTY)}
PURE = frozenset(operation.__name__ for operation in _PURE)  # these only make a value
WEIGHTY = frozenset(operation.__name__ for operation in _WEIGHTY)  # these reach out, destroy or run something
ACTIVE = WEIGHTY | {operation.__name__ for operation in _ACTIVE}  # these have some effect
