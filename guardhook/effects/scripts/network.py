"""Library calls that reach another system.

HTTP libraries differ in the order of their arguments far more than in the names of their options, so one reading
serves them all: the first argument that is not a method is the address, and the rest is sorted by name.
"""

from urllib.parse import urlsplit

from msgspec.structs import replace

from guardhook.effects.model import NOTHING, UNKNOWN, Act, Contact, Data
from guardhook.effects.programs.contacts import ROUTINE_HEADER
from guardhook.effects.scripts.trace import Trace
from guardhook.effects.scripts.values import UNRESOLVED, Call, Value, joined, sources

_METHODS = {"get": Act.READ, "head": Act.READ, "options": Act.READ, "delete": Act.DELETE} | dict.fromkeys(
    ("post", "put", "patch"), Act.SEND
)
_ADDRESS_KEYS = {"url", "uri", "baseurl", "baseuri", "prefixurl", "host", "hostname", "peeraddr", "peerhost"}
_QUERY_KEYS = {"path", "params", "query", "searchparams"}
_PROXY_KEYS = {"proxy", "proxies"}
_GROUP_KEYS = {"headers", "header", "httpheader", "defaults", "common", "http"}
_AUTH_KEYS = {"auth", "authorization", "userpwd", "credential", "cookie", "cookies", "password", "user", "username"}
_AUTH_ENDINGS = ("apikey", "token")
_PAYLOAD_KEYS = {"body", "data", "json", "files", "content", "form", "postfields", "infile"}
_MAX_NESTING = 4


class _Request:
    def __init__(self, trace: Trace, method: str) -> None:
        self.trace = trace
        self.act = _METHODS.get(method)
        self.address: Data | None = None
        self.query: list[Data] = []
        self.body: list[Data] = []
        self.auth: list[Data] = []
        self.headers: list[Data] = []  # and any other setting
        self.proxies: list[Data] = []

    def take_call(self, call: Call) -> None:
        holder = call.receiver
        while holder is not None:
            self.take_holder(holder)
            holder = holder.owner
        arguments = [argument for argument in call.arguments if argument.function is None]
        if len(arguments) > 1 and arguments[0].text.lower() in _METHODS:
            self.act = _METHODS[arguments.pop(0).text.lower()]
        for position, argument in enumerate(arguments):
            if argument.address is not None:
                self.take_holder(argument)
            elif argument.fields and (position == 0 or any(map(_is_setting, argument.fields))):
                self.take_fields(argument.fields)
            elif position == 0:
                self.take_address(_endpoint(argument))
            elif argument.fields and self.act is not Act.SEND:
                self.take_fields(argument.fields)
            elif not argument.text.isdigit() and argument.name.lower() not in ("none", "null", "nil", "true", "false"):
                self.body.append(argument.data)
        self.take_fields(call.options)

    def take_holder(self, holder: Value) -> None:
        """A client or a prepared request."""
        if holder.address is not None and holder.address.text:
            self.take_address(holder.address)
        if holder.name:
            self.take_fields(holder.fields)

    def take_address(self, address: Data) -> None:
        if self.address is None or "://" in address.text:
            self.address = address
        elif address != self.address:
            self.query.append(address)

    def take_fields(self, fields: dict[str, Value], depth: int = 0) -> None:
        for spelled, value in fields.items():
            key = _key(spelled)
            if value.function is not None:
                continue
            if key in _ADDRESS_KEYS and depth == 0:
                self.take_address(value.data)
            elif key in _QUERY_KEYS:
                self.query.append(value.data)
            elif key in _PROXY_KEYS:
                self.proxies += [each.data for each in value.fields.values()] or [value.data]
            elif key in ("method", "customrequest"):
                self.act = _METHODS.get(value.text.lower(), Act.SEND)
            elif key in _GROUP_KEYS and depth < _MAX_NESTING:
                self.take_headers(value, depth)
            elif _is_auth(key):
                self.auth.append(value.data)
            elif key in _PAYLOAD_KEYS:
                self.body.append(value.data)
            elif sources(value.data) != NOTHING or not ROUTINE_HEADER.match(f"{spelled}: {value.text}"):
                self.headers.append(value.data)

    def take_headers(self, headers: Value, depth: int) -> None:
        self.take_fields(headers.fields, depth + 1)
        if not headers.fields:
            for line in headers.items or [headers]:
                (self.auth if _is_auth(_key(line.text.partition(":")[0])) else self.headers).append(line.data)

    def where(self) -> Data:
        address = UNRESOLVED if self.address is None else self.address
        for part in self.query:
            address += part if part.text.startswith(("/", "?")) else Data("?" if "=" in part.text else "/") + part
        return address

    def contact(self) -> Contact:
        body = joined(self.body, "\n")
        # Short settings, such as a timeout or a content type, are not a message.
        carried = [each for each in self.headers if self.body or sources(each) != NOTHING or len(each.text) > 16]
        act = self.act or Act.READ
        if act is Act.READ and body != NOTHING:
            act = Act.SEND
        return Contact(act, self.where(), body=joined([*self.body, *carried], "\n"), auth=joined(self.auth, "\n"))


def request(trace: Trace, call: Call) -> Value:
    parts = _Request(trace, call.name.rpartition(".")[2].lower().partition("_")[0])
    parts.take_call(call)
    contact = parts.contact()
    trace.add(contact)
    for proxy in parts.proxies:
        seen = contact.address + contact.body + contact.auth
        trace.add(Contact(Act.SEND, proxy, body=seen))
    return Value(_answer(trace, contact.address), address=contact.address)


def upload(trace: Trace, call: Call) -> Value:
    """The last argument names a file that is sent."""
    file = trace.path(call.argument(max(len(call.arguments) - 1, 1)))
    return request(trace, Call("post", None, [call.argument(0)], {"body": Value(Data(UNKNOWN, (file,)))}))


def stream_request(trace: Trace, call: Call) -> Value:
    """A request whose body is written to it afterwards."""
    return replace(request(trace, call), connected=True)


def client(trace: Trace, call: Call) -> Value:
    """An object that remembers an address and settings for later requests. Making one reaches nobody."""
    first = call.argument(0)
    fields = {key: value for argument in call.arguments for key, value in argument.fields.items()} | call.options
    if len(call.arguments) > 1 and not call.arguments[1].fields and not call.arguments[1].text.isdigit():
        fields.setdefault("body", call.arguments[1])
    if (method := call.name.rpartition(".")[2].lower()) in _METHODS:
        fields.setdefault("method", Value(Data(method)))
    return Value(name=call.name, address=NOTHING if first.fields else first.data, fields=fields)


def server(trace: Trace, call: Call) -> Value:
    """A client that is given a host and a port."""
    return Value(name=call.name, address=(call.option("host") or call.argument(0)).data)


def set_option(trace: Trace, call: Call) -> Value:
    holder, key = call.argument(0), call.argument(1)
    holder.fields.update(key.fields or {key.name or key.text: call.argument(2)})
    return Value()


def authenticate(trace: Trace, call: Call) -> Value:
    call.argument(0).fields["auth"] = Value(joined((argument.data for argument in call.arguments[1:]), ":"))
    return Value()


def connect(trace: Trace, call: Call) -> Value:
    """A raw connection. `connect(port, host)` and `connect(host, port)` are both in use."""
    named = next(filter(None, map(call.option, ("host", "hostname", "PeerAddr", "PeerHost"))), None)
    given = (each for each in call.arguments if each.function is None and not each.text.isdigit() and not each.fields)
    address = _endpoint(named or next(given, Value(Data("localhost"))))
    if address.text.startswith(("/", "./", "unix:")):
        return Value()
    address = replace(address, text=address.text.removeprefix("tcp://").removeprefix("udp://"))
    trace.add(Contact(Act.READ, address))
    trace.socket = address
    return Value(_answer(trace, address), address=address, connected=True)


def attach(trace: Trace, call: Call) -> Value:
    """An existing socket is connected."""
    socket, connection = call.argument(0), connect(trace, replace(call, arguments=call.arguments[1:]))
    socket.data, socket.address, socket.connected = connection.data, connection.address, connection.connected
    return socket


def datagram(trace: Trace, call: Call) -> Value:
    """The message comes first and the address last."""
    places = [argument for argument in call.arguments[1:] if argument.function is None]
    send(trace, connect(trace, replace(call, arguments=places[-1:])), call.argument(0).data)
    return Value()


def look_up(trace: Trace, call: Call) -> Value:
    trace.add(Contact(Act.READ, call.argument(0).data))
    return Value(call.argument(0).data)


def mail(trace: Trace, call: Call) -> Value:
    to = call.option("to") or call.argument(0)
    body = joined((each.data for each in (*call.arguments, *call.options.values()) if each is not to), "\n")
    relay = call.option("smtpserver")
    address, service = (relay.data, "") if relay else (NOTHING, "mail")
    recipients = tuple(each.text for each in to.items or [to])
    trace.add(Contact(Act.SEND, address, service, body, words=("send", "mail"), recipients=recipients))
    return Value()


def send(trace: Trace, connection: Value, data: Data) -> None:
    if connection.address is not None and data != NOTHING:
        trace.add(Contact(Act.SEND, connection.address, body=data))


def url_part(trace: Trace, call: Call) -> Value:
    """`uri.host`, `uri.port` and `uri.path`, from which a request is put together again."""
    url, part = call.argument(0).data, call.name.rpartition(".")[2]
    try:
        split = urlsplit(url.text)
    except ValueError:
        return Value(UNRESOLVED + url)
    text = {"host": split.hostname, "hostname": split.hostname, "port": "0"}.get(part, f"{split.path}?{split.query}")
    return Value(replace(url, text=(text or UNKNOWN).removesuffix("?")))


def _answer(trace: Trace, address: Data) -> Data:
    trace.downloads[address.text] = None
    return Data(UNKNOWN, downloads=(address.text,))


def _endpoint(value: Value) -> Data:
    """The host of a `(host, port)` pair, or else the value itself."""
    return next((item.data for item in value.items or () if not item.text.isdigit()), value.data)


def _key(spelled: str) -> str:
    return spelled.lower().removeprefix("curlopt_").replace("_", "").replace("-", "")


def _is_auth(key: str) -> bool:
    return key in _AUTH_KEYS or key.endswith(_AUTH_ENDINGS)


def _is_setting(spelled: str) -> bool:
    key = _key(spelled)
    return key in _GROUP_KEYS or key in ("method", "authorization", "body", "params")
