"""What an expression in a script stands for, as far as can be told without running it."""

from collections.abc import Callable, Iterable

from msgspec import Struct, field
from msgspec.structs import replace

from guardhook.effects.model import NOTHING, UNKNOWN, Data

UNRESOLVED = Data(UNKNOWN)


class Value(Struct, eq=False):
    """Mutable, because scripts fill lists, requests and sockets after making them."""

    data: Data = UNRESOLVED
    name: str = ""  # the dotted name under which a library knows it: "os.path", "requests.Session"
    items: "list[Value] | None" = None
    fields: "dict[str, Value]" = field(default_factory=dict)
    owner: "Value | None" = None  # what it is a member of
    path: str | None = None  # the open file that writes to it reach
    appending: bool = False
    address: Data | None = None  # the other end of a client, a request or a socket
    service: str = ""  # whose library it comes from
    connected: bool = False  # what is written to it leaves the machine
    function: "Callable[[list[Value], dict[str, Value]], Value] | None" = None
    source: Callable[[], str] | None = None  # of the function

    @property
    def text(self) -> str:
        return self.data.text


class Call(Struct, frozen=True):
    name: str
    receiver: Value | None
    arguments: list[Value]
    options: dict[str, Value]  # the arguments given by name

    def argument(self, position: int) -> Value:
        return self.arguments[position] if position < len(self.arguments) else literal("")

    def option(self, name: str) -> Value | None:
        """Given by name, or as a field of an options object."""
        places = (self.options, *(argument.fields for argument in self.arguments))
        return next((place[name] for place in places if name in place), None)

    def switched_on(self, name: str) -> bool:
        option = self.option(name)
        return option is not None and (option.name or option.text).lower() not in ("false", "0")


def literal(text: str) -> Value:
    return Value(Data(text))


def joined(parts: Iterable[Data], separator: str = "") -> Data:
    """Like a sum, in time linear in the text."""
    texts = []
    origins: dict[Data, None] = {}
    for part in parts:
        texts.append(part.text)
        if part.computed or part.files or part.variables or part.downloads or part.credentials or part.decoded:
            origins[sources(part)] = None
    text = separator.join(texts)
    return replace(sum(origins, NOTHING), text=text) if origins else Data(text)


def sources(data: Data) -> Data:
    """Where a value comes from, without its literal parts."""
    return replace(data, text="")


def blurred(data: Data) -> Data:
    """A value after a step that is not followed: it may still hold all that went in, but its text is not known."""
    return data if data.text.startswith(UNKNOWN) else replace(data, text=UNKNOWN + data.text)


def sequence(items: list[Value]) -> Value:
    return Value(joined((item.data for item in items), " "), items=items)


def mapping(fields: dict[str, Value]) -> Value:
    return Value(joined((Data(f"{key}=") + value.data for key, value in fields.items()), "&"), fields=fields)


def either(first: Value, second: Value) -> Value:
    """One of two values. A default stands in for a setting that cannot be resolved, as in `env.URL || "..."`."""
    for known, other in ((first, second), (second, first)):
        if not other.text.strip(UNKNOWN) and (known.text.strip(UNKNOWN) or known.name or not other.name):
            return replace(known, data=known.data + sources(other.data))
    if first.text == second.text:
        return replace(first, data=first.data + sources(second.data))
    return Value(blurred(joined((first.data, second.data), " ")))


def concatenated(values: Iterable[Value]) -> Value:
    return Value(joined(value.data for value in values))


def derived(values: Iterable[Value]) -> Value:
    """The result of an operation that is not followed."""
    return Value(blurred(joined((value.data for value in values), " ")))
