"""Turns the network roles of a call into contacts."""

import re

from guardhook.effects.model import NOTHING, UNKNOWN, Act, Contact, Data
from guardhook.effects.programs.addresses import is_address, package_address
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.rows import Role
from guardhook.effects.programs.values import has_origin, is_private, joined, part_of, texts, with_text
from guardhook.patterns import lazy_pattern

_FILE_IN_DATA = lazy_pattern(r"(?:[^=@<\s]*=)?[@<]|fileb?://")
_PROXY_VARIABLES = ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY")
_AUTH_HEADER = lazy_pattern(r"auth|cookie|token|secret|passw|credential|session|signature|jwt|key$", re.IGNORECASE)
# Headers that only negotiate a format carry nothing, provided that their values look the part.
ROUTINE_HEADER = lazy_pattern(
    r"(?:accept[a-z-]{0,9}|content-type|cache-control|pragma|connection|range|prefer|x-requested-with"
    r"|[a-z-]{0,20}-version): ?(?:[a-z*]{1,14}[0-9]{0,2}\b|[0-9]{1,4}\b|[ ,;=/.+*-]){0,24}$"
    r"|user-agent: ?(?:[\w./ -]{0,16}|mozilla/[45]\.0(?:[ (),;/._]{1,3}[a-z0-9]{1,11}){0,32}\)?)$",
    re.IGNORECASE,
)


def words_of(call: Call) -> tuple[str, ...]:
    named = [part for word in call.command for part in word.lower().split("-") if part.isalpha()]
    return tuple(dict.fromkeys((*named, *(call.row.words or ()))))


def contact(call: Call, act: Act, sent: Data = NOTHING) -> tuple[str, ...]:
    """Add the call's contacts. Returns the places that an answer comes from."""
    addresses, targets = list(call.role(Role.ADDRESS)), list(call.role(Role.TARGET))
    for url in call.role(Role.URL):
        (addresses if is_address(url.text) else targets).append(url)
    fetched, named = _packages(call)
    targets += named
    service = call.row.service or ""
    if not addresses and service and (named or not fetched):
        addresses = [NOTHING]
    proxies = call.role(Role.PROXY) + proxies_set(call)
    if not (addresses or fetched):
        return ()

    recipients = call.role(Role.RECIPIENT)
    body, auth = _payload(call, sent, [word for word in targets + recipients if _smuggles(word)])
    words = words_of(call)
    people = tuple(name.strip() for recipient in recipients for name in recipient.text.split(",") if name.strip())
    call.trace.spend(len(addresses) * (len(body.text) >> 14))
    for address in addresses:
        own = service if address is NOTHING or call.own_service else ""
        call.trace.add(Contact(act, address, own, body, auth, words, texts(targets), people))
    for address in fetched:
        call.trace.add(Contact(act, address, "", body, auth, words, (address.text,)))
    for proxy in proxies:
        # A proxy sees the addresses too, so whatever is hidden in them reaches it.
        seen = joined([body, *(address for address in addresses if is_private(address) or "?" in address.text)], "\n")
        call.trace.add(Contact(act, proxy, "", seen, auth, words))
    return tuple(address.text or service for address in addresses + fetched)


def proxies_set(call: Call) -> list[Data]:
    return [call.variables[name] for name in _PROXY_VARIABLES if call.variables.get(name, NOTHING).text]


def _smuggles(word: Data) -> bool:
    """A name that is made of a file's content or of a credential sends it as surely as a body does."""
    return bool(word.files or word.credentials or "*" in word.variables)


def _packages(call: Call) -> tuple[list[Data], list[Data]]:
    fetched, named = [], []
    for package in call.role(Role.PACKAGE):
        if address := package_address(package.text):
            fetched.append(with_text(package, address))
        elif not package.text.startswith((".", "/", "file:")):
            named.append(package)
    return fetched, named


def _payload(call: Call, sent: Data, smuggled: list[Data]) -> tuple[Data, Data]:
    body = [*call.role(Role.BODY), *smuggled, sent]
    auth = list(call.role(Role.AUTH))
    body += [call.read(file) for file in call.role(Role.UPLOAD)]
    body += [_data(call, value) for value in call.role(Role.DATA)]
    auth += [call.trace.content(key.text, call.cwd, reading=False) for key in call.role(Role.KEY)]
    for header in call.role(Role.HEADER):
        name = header.text.partition(":")[0].strip()
        if name.startswith("@"):
            body.append(_data(call, header))
        elif _AUTH_HEADER.search(name[:100]) or name == UNKNOWN:
            auth.append(header)
        elif has_origin(header) or not ROUTINE_HEADER.match(header.text):
            body.append(header)
    if call.row.stdin is Role.BODY:
        body.append(call.stdin)
    elif call.row.stdin is Role.AUTH:
        auth.append(call.stdin)
    return joined(body, "\n"), joined(auth, "\n")


def _data(call: Call, value: Data) -> Data:
    mark = _FILE_IN_DATA.match(value.text)
    if mark is None or (mark[0][-1] == "<" and (mark[0] == "<" or ">" in value.text)):  # markup is no file name
        return value
    name = value.text[mark.end() :].partition(";")[0].strip('"')
    return part_of(value, mark[0].rstrip("@<")) + call.read(Data(name))
