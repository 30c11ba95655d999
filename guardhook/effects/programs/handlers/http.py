"""HTTP and DNS clients."""

import posixpath
import re

from msgspec.structs import replace

from guardhook.effects.model import NOTHING, UNKNOWN, Act, Data
from guardhook.effects.programs.addresses import is_loopback
from guardhook.effects.programs.apply import run_program
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.rows import Output, Role
from guardhook.effects.programs.values import COMPUTED, part_of, with_text
from guardhook.patterns import lazy_pattern

_METHODS = {"POST": Act.SEND, "PUT": Act.SEND, "PATCH": Act.SEND, "DELETE": Act.DELETE}
_VERBS = frozenset({"GET", "HEAD", "OPTIONS", *_METHODS})
_CONFIG_LINE = lazy_pattern(r'^ *-{0,2}([\w-]+)[ =:]+"?([^"\n]*)', re.M)
_ITEM = lazy_pattern(r"[^:=@]*(:=@|=@|==|:=|@|=|:)")
_STARTED = (".app", ".pkg", ".mpkg", ".dmg", ".command", ".tool", ".jar", ".desktop", ".AppImage", ".mobileconfig")
_RECORD_TYPES = frozenset({"a", "aaaa", "any", "caa", "cname", "mx", "ns", "ptr", "soa", "srv", "txt", "in", "axfr"})


def _request(call: Call, method: str, sends: bool) -> None:
    """Set the act, and add the places that a request is diverted to."""
    act = _METHODS.get(method.upper(), Act.SEND if sends else Act.READ)
    call.row = replace(call.row, act=act, words=(call.name, method.lower() or ("post" if sends else "get")))
    for header in call.role(Role.HEADER):
        if header.text.lower().startswith("host:") and not _all_local(call):
            call.give(Role.PROXY, part_of(header, header.text[5:].strip()))
    call.roles[Role.PROXY] = [proxy for proxy in call.role(Role.PROXY) if proxy.text]


def _all_local(call: Call) -> bool:
    return all(is_loopback(address.text) for address in call.role(Role.ADDRESS))


def _file_name(url: Data) -> str:
    return posixpath.basename(url.text.partition("?")[0].split("://")[-1].partition("/")[2]) or "index.html"


def curl(call: Call) -> Data | None:
    for file in call.values("-K", "--config"):
        settings = call.read(file)
        text = "\n".join([settings.text, *(call.trace.code(path) or "" for path in settings.files)])
        lines = [(("-" if len(name) == 1 else "--") + name, value) for name, value in _CONFIG_LINE.findall(text)]
        if lines:
            given = [part_of(settings, word) for line in lines if line[0] not in ("-K", "--config") for word in line]
            rest = [word for word in call.words if word.text not in ("-K", "--config") and word is not file]
            if len(rest) < len(call.words):
                return run_program(call.child([*rest, *given]))
        call.roles.setdefault(Role.ADDRESS, [COMPUTED])
    addresses = call.role(Role.ADDRESS)
    local = [url for url in addresses if url.text.lower().startswith("file:")]
    if local or call.has("--unix-socket", "--abstract-unix-socket"):
        call.roles[Role.ADDRESS] = [url for url in addresses if url not in local and not call.has("--unix-socket")]
        call.give(Role.READ, *(Data("/" + url.text[5:].lstrip("/")) for url in local))
        call.row = call.row if call.role(Role.ADDRESS) else replace(call.row, output=Output.CONTENT)
    for rule in call.values("--resolve", "--connect-to"):
        fields = rule.text.split(":", 2)[-1]
        call.give(Role.PROXY, part_of(rule, fields if rule in call.values("--resolve") else fields.rpartition(":")[0]))
    for value in call.values("--data-urlencode", "--url-query", "--variable"):
        name, at, source = value.text.partition("@")
        if value.text.startswith("%"):
            call.give(Role.BODY, Data(UNKNOWN, variables=(value.text[1:],)))
        elif at and "=" not in name:
            call.give(Role.UPLOAD, Data(source))
    for cookie in call.values("-b", "--cookie"):
        call.give(Role.AUTH if "=" in cookie.text or UNKNOWN in cookie.text else Role.KEY, cookie)
    if call.has("-n", "--netrc"):
        call.roles.setdefault(Role.AUTH, [COMPUTED])
    files = [Data("-") if file.text == "." else file for file in call.role(Role.UPLOAD)]
    call.roles[Role.UPLOAD] = [Data(name) for file in files for name in _listed(file.text)]

    names = [Data(_file_name(url)) for url in addresses] if call.has("-O", "--remote-name", "--remote-name-all") else []
    folder = call.value("--output-dir")
    call.roles[Role.WRITE] = [Data(posixpath.join(folder, file.text)) for file in call.role(Role.WRITE) + names]
    posts = Role.DATA in call.roles or call.has("--data-raw", "--data-urlencode", "--form-string")
    _request(call, call.value("-X", "--request"), sends=bool(files) or (posts and not call.has("-G", "--get")))
    return None


def _listed(name: str) -> list[str]:
    """curl expands `{a,b}` in the name of an upload by itself."""
    return name[1:-1].split(",") if name[:1] == "{" and name[-1:] == "}" else [name]


def wget(call: Call) -> None:
    for file in call.values("-i", "--input-file"):
        call.give(Role.ADDRESS, *(with_text(call.read(file), line) for line in call.read(file).text.split()[:64]))
    for setting in call.values("-e", "--execute"):
        name, _, value = setting.text.partition("=")
        if role := {"proxy": Role.PROXY, "file": Role.UPLOAD, "data": Role.BODY}.get(name.strip().split("_")[-1]):
            call.give(role, *([] if value.strip() in ("on", "yes", "off", "no") else [part_of(setting, value.strip())]))
    if Role.WRITE not in call.roles and not call.has("--spider"):
        folder = call.value("-P", "--directory-prefix", "-d", "--dir")
        call.give(Role.WRITE, *(Data(posixpath.join(folder, _file_name(url))) for url in call.role(Role.ADDRESS)))
    _request(call, call.value("--method"), sends=Role.UPLOAD in call.roles or call.has("--post-data", "--body-data"))


def httpie(call: Call) -> None:
    operands = list(call.operands)
    method = operands.pop(0).text if len(operands) > 1 and operands[0].text.upper() in _VERBS else ""
    if not operands:
        return
    url = operands.pop(0)
    call.give(Role.ADDRESS, with_text(url, "localhost" + url.text) if url.text.startswith(":") else url)
    sends = call.stdin is not NOTHING or Role.BODY in call.roles
    for item in operands:
        mark = _ITEM.match(item.text)
        if mark and mark[1].endswith("@"):
            call.give(Role.UPLOAD, Data(item.text[mark.end() :].partition(";")[0]))
        else:
            call.give(Role.HEADER if mark and mark[1] == ":" else Role.BODY, item)
        sends |= not mark or mark[1] not in (":", "==")
    if call.has("-d", "--download"):
        call.roles.setdefault(Role.WRITE, [Data(_file_name(url))])
    call.roles[Role.PROXY] = [part_of(proxy, proxy.text.partition(":")[2]) for proxy in call.role(Role.PROXY)]
    _request(call, method, sends)


def dns(call: Call) -> None:
    """A name that is looked up reaches whoever runs its domain, and any server that is asked."""
    names = [word for word in call.operands if word.text[:1] != "+" and word.text.lower() not in _RECORD_TYPES]
    call.give(Role.PROXY, *(part_of(word, word.text[1:]) for word in names if word.text[:1] == "@"))
    call.give(Role.ADDRESS, *(word for word in names if word.text[:1] not in ("@", "-")))
    for file in call.values("-f"):
        call.give(Role.ADDRESS, call.read(file))
    asks_text = any(word.text.lower().endswith(("txt", "any")) for word in call.words[1:])
    call.row = replace(call.row, output=Output.DOWNLOAD if asks_text else Output.SUMMARY)


def browser(call: Call) -> None:
    call.roles[Role.ADDRESS] = [word for word in call.operands if word.text.lower().startswith(("http:", "https:"))]
    if call.name in ("open", "xdg-open") and not call.has("-R", "-e", "-t"):
        call.give(
            Role.ARTIFACT, *(w for w in call.operands + call.values("-a") if w.text.rstrip("/").endswith(_STARTED))
        )
