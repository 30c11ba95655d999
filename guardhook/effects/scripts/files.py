"""Library calls that name, read, write and delete files."""

import posixpath

from msgspec.structs import replace

from guardhook.effects.model import NOTHING, UNKNOWN, Data, Delete, Read, Write
from guardhook.effects.scripts import network
from guardhook.effects.scripts.trace import Trace
from guardhook.effects.scripts.values import Call, Value, joined, literal, sequence

_STANDARD_INPUT = ("0", "/dev/stdin", "php://stdin", "-")
_URL_SCHEMES = ("http://", "https://", "ftp://")


def join_paths(parts: list[Value]) -> Value:
    starts = [index for index, part in enumerate(parts) if part.text.startswith("/")]
    return Value(joined((part.data for part in parts[starts[-1] if starts else 0 :]), "/"))


def path(trace: Trace, call: Call) -> Value:
    return join_paths(call.arguments or [literal(".")])


def parent(trace: Trace, call: Call) -> Value:
    child = trace.path(call.argument(0))
    return literal(posixpath.dirname(child) or UNKNOWN)


def home(trace: Trace, call: Call) -> Value:
    return literal(trace.surroundings.home)


def working_folder(trace: Trace, call: Call) -> Value:
    return literal(trace.cwd)


def temporary(trace: Trace, call: Call) -> Value:
    """The name is made up at run time. All that matters is that it lies in the temp folder."""
    return Value(Data("/tmp/unnamed"), path="/tmp/unnamed")


def change_folder(trace: Trace, call: Call) -> Value:
    trace.cwd = trace.path(call.argument(0)) if call.arguments else trace.surroundings.home
    return Value()


def listing(trace: Trace, call: Call) -> Value:
    return literal("*")


def children(trace: Trace, call: Call) -> Value:
    pattern = call.arguments[1] if len(call.arguments) > 1 else literal("*")
    return join_paths([literal(call.argument(0).text or "."), pattern])


def entries(trace: Trace, call: Call) -> Value:
    """A folder's listing, with a filter and `recurse` given by name."""
    folder, pattern = call.argument(0), call.option("filter") or call.option("include") or call.argument(1)
    if "*" in folder.text and not pattern.text:
        return folder
    depth = [literal("**")] if call.switched_on("recurse") and pattern.text else []
    return join_paths([literal(folder.text or "."), *depth, literal(pattern.text or "*")])


def descendants(trace: Trace, call: Call) -> Value:
    return join_paths([call.argument(0), literal("**"), call.argument(1)])


def read(trace: Trace, call: Call) -> Value:
    source = call.argument(0)
    if source.text.startswith(_URL_SCHEMES):
        return network.request(trace, call)
    if source.text in _STANDARD_INPUT or source.name == "stdin":
        return standard_input(trace, call)
    files = _paths(trace, source)
    for file in files:
        trace.add(Read(file))
    return Value(Data(UNKNOWN, files=tuple(files)))


def search(trace: Trace, call: Call) -> Value:
    """A pattern, and then a path or the text itself."""
    searched = call.argument(1)
    return searched if searched.text.startswith(UNKNOWN) else read(trace, replace(call, arguments=[searched]))


def standard_input(trace: Trace, call: Call) -> Value:
    return Value(replace(trace.stdin, text=trace.stdin.text or UNKNOWN), name="stdin")


def open_file(trace: Trace, call: Call) -> Value:
    """The mode is that of `fopen`."""
    mode = (call.argument(1).text or "r").partition(":")[0]
    if not set(mode) <= set("rwaxcbt+U"):
        mode = "r+" if "O_" in call.argument(1).name or UNKNOWN in mode else "r"
    if not set(mode) & set("waxc+"):
        return read(trace, call)
    handle = Value(
        read(trace, call).data if "r" in mode else NOTHING, path=trace.path(call.argument(0)), appending="a" in mode
    )
    if "r" not in mode:
        put(trace, handle, NOTHING)
    return handle


def create(trace: Trace, call: Call) -> Value:
    return open_file(trace, replace(call, arguments=[call.argument(0), call.option("flags") or literal("w")]))


def write(trace: Trace, call: Call) -> Value:
    appending = call.switched_on("append") or any("APPEND" in argument.name for argument in call.arguments)
    return _write(trace, call, appending)


def append(trace: Trace, call: Call) -> Value:
    return _write(trace, call, True)


def _write(trace: Trace, call: Call, appending: bool) -> Value:
    for file in _paths(trace, call.argument(0)):
        trace.add(Write(file, call.argument(1).data, append=appending))
    return Value()


def put(trace: Trace, sink: Value, data: Data) -> bool:
    """Write to whatever the value stands for: a file, a connection or the terminal. False if it is none of them."""
    if sink.path is not None:
        trace.add(Write(sink.path, data, append=sink.appending))
    elif sink.connected:
        network.send(trace, sink, data)
    elif sink.name == "stdout":
        trace.printed.append(data)
    else:
        return False
    return True


def touch(trace: Trace, call: Call) -> Value:
    for file in _paths(trace, call.argument(0)):
        trace.add(Write(file, metadata=True))
    return Value()


def delete(trace: Trace, call: Call) -> Value:
    return _delete(trace, call.argument(0), call.switched_on("recursive") or call.switched_on("recurse"))


def delete_each(trace: Trace, call: Call) -> Value:
    return _delete(trace, sequence(call.arguments), False)


def delete_tree(trace: Trace, call: Call) -> Value:
    return _delete(trace, call.argument(0), True)


def _delete(trace: Trace, target: Value, recursive: bool) -> Value:
    for file in _paths(trace, target):
        # A loop over a listing nearly always has a condition, which is not followed.
        selective = "*" in file and (not recursive or "/**/" in file or file.endswith("/?*"))
        trace.add(Delete(file, recursive=recursive, selective=selective))
    return Value()


def copy(trace: Trace, call: Call) -> Value:
    source = call.argument(0)
    if source.text.startswith(_URL_SCHEMES):
        return download(trace, call)
    trace.add(Write(trace.path(call.argument(1)), Data(files=tuple(_paths(trace, source)))))
    return call.argument(1)


def move(trace: Trace, call: Call) -> Value:
    copy(trace, call)
    for file in _paths(trace, call.argument(0)):
        trace.add(Delete(file, recursive=True, moved=True))
    return call.argument(1)


def link(trace: Trace, call: Call) -> Value:
    trace.add(Write(trace.path(call.argument(1)), Data(files=(trace.path(call.argument(0)),)), link=True))
    return Value()


def archive(trace: Trace, call: Call) -> Value:
    """`make_archive(name, format, folder)`."""
    suffix = {"gztar": "tar.gz", "bztar": "tar.bz2", "xztar": "tar.xz"}.get(
        call.argument(1).text, call.argument(1).text
    )
    target = literal(f"{call.argument(0).text}.{suffix}")
    return copy(trace, replace(call, arguments=[literal(call.argument(2).text or "."), target]))


def pack(trace: Trace, call: Call) -> Value:
    """A file is added, by name, to an open archive."""
    holder, added = call.argument(0), Data(files=(trace.path(call.argument(1)),))
    if not put(trace, holder, added):
        holder.data += added
    return Value()


def open_archive(trace: Trace, call: Call) -> Value:
    buffer = call.option("fileobj") or call.argument(0)
    if buffer.name or not buffer.text.strip(UNKNOWN):
        buffer.name = "archive"
        return buffer
    return replace(open_file(trace, call), name="archive")


def download(trace: Trace, call: Call) -> Value:
    fetched = network.request(trace, Call(call.name, None, call.arguments[:1], {}))
    trace.add(Write(trace.path(call.argument(1)), fetched.data))
    return call.argument(1)


def _paths(trace: Trace, value: Value) -> list[str]:
    values = [value] if value.items is None else [inner for item in value.items for inner in item.items or [item]]
    return [trace.path(each) for each in values]
