"""ssh, remote copy and raw sockets."""

import re

from guardhook.effects.model import NOTHING, UNKNOWN, Act, Contact, Data
from guardhook.effects.programs.addresses import is_loopback, is_remote_path
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.rows import Role
from guardhook.effects.programs.running import SHELL, run_code
from guardhook.effects.programs.values import COMPUTED, downloaded, joined, part_of, with_text

_SETTING = re.compile(r"(\w+)[= ]+(.*)", re.S)
_UPLOAD = re.compile(r"\b(?:m?put|send|mirror -R|reput) +(?:-\w+ +)*([^\s;]+)")
_OPEN = re.compile(r"\bopen +(?:-u \S+ +)?([^\s;]+)")
_SOCAT_CONNECTS = ("tcp", "udp", "openssl", "ssl", "socks", "proxy", "sctp", "dtls")
_MAIL_HEADER = re.compile(r"^(?:to|cc|bcc): *(.+)", re.IGNORECASE | re.MULTILINE)


def ssh(call: Call) -> None:
    for option in call.values("-o"):
        if setting := _SETTING.match(option.text):
            name, value = setting[1].lower(), part_of(option, setting[2])
            if name in ("proxycommand", "localcommand", "knownhostscommand"):
                run_code(call.child(call.words, call.stdin), SHELL, value)
            elif name in ("proxyjump", "hostname"):
                call.give(Role.PROXY, value)
            elif name in ("setenv", "remotecommand"):
                call.give(Role.BODY, value)
            elif name == "sendenv":
                call.give(Role.BODY, Data(UNKNOWN, variables=tuple(value.text.split())))
    call.give(Role.BODY, *(user for user in call.values("-l") if user.files or user.credentials))
    if call.name == "ssh" and Role.REMOTE_COMMAND not in call.roles and call.stdin.text.strip(UNKNOWN):
        call.give(Role.REMOTE_COMMAND, Data("sh"))


def rsync(call: Call) -> None:
    sources, destinations = call.role(Role.SOURCE), call.role(Role.DESTINATION)
    for shell in call.values("-e", "--rsh"):
        if not shell.text.startswith("ssh"):
            run_code(call, SHELL, shell)
    for source in sources if call.has("--remove-source-files") else ():
        if not is_remote_path(source.text):
            call.trace.delete(source.text, call.cwd, recursive=True, moved=True)
    # Only with a trailing slash does the destination itself come to mirror the source.
    mirrors = any(source.text.endswith(("/", "/.")) for source in sources)
    deletes = mirrors and any(option.startswith("--del") for option in call.options)
    if deletes and not is_remote_path(destinations[0].text):
        call.trace.delete(destinations[0].text + "/", call.cwd, recursive=True)


def ftp(call: Call) -> None:
    batch = [call.read(file) for file in call.role(Role.UPLOAD)]
    script = joined([call.stdin, *call.role(Role.BODY), *batch], "\n").text
    call.give(Role.UPLOAD, *map(Data, _UPLOAD.findall(script)))
    call.give(Role.ADDRESS, *map(Data, _OPEN.findall(script)))


def netcat(call: Call) -> Data:
    listens = call.has("-l", "--listen")
    host = (call.values("-connect") or call.operands or [NOTHING])[0]
    if listens:
        host = host if call.operands and is_loopback(host.text) and not host.text.isdigit() else COMPUTED
    elif host is NOTHING or call.has("-U", "--unixsock"):
        return COMPUTED
    port = f":{call.operands[1].text}" if call.operands[1:] and call.operands[1].text.isdigit() else ""
    name = f"[{host.text}]" if host.text.count(":") > 1 and "[" not in host.text else host.text
    address = with_text(host, f"tcp://{name}{port}")
    if call.has("-z"):
        call.trace.add(Contact(Act.READ, address))
        return COMPUTED
    served = call.values("-e", "-c", "--exec", "--sh-exec", "--lua-exec")
    return _connect(call, address, call.stdin, served[0] if served else None, listens)


def socat(call: Call) -> Data:
    address, listens, sent, served, files = None, False, call.stdin, None, []
    for end in call.operands:
        kind, colon, rest = end.text.partition(":")
        kind, value = kind.lower(), part_of(end, rest.partition(",")[0].strip("'\""))
        if kind.startswith(_SOCAT_CONNECTS) and colon:
            waits = kind.endswith(("listen", "-l", "recv", "recvfrom"))
            if address is None or not (waits or is_loopback(value.text)):
                local = waits and re.search(r"bind=(?:127\.|localhost)", rest)
                address = with_text(value, "tcp://" + ("localhost" if local else UNKNOWN if waits else value.text))
                listens = waits
        elif kind in ("exec", "system", "shell"):
            served = value if value.text else Data("sh")
        elif kind in ("file", "open", "gopen", "create") or (not colon and ("/" in kind or "." in kind)):
            files.append(value if colon else end)
    if address is None:
        return COMPUTED
    received = _connect(call, address, joined([sent, call.read(*files)]), served, listens)
    for file in files if call.has("-u") and call.operands[0].text.lower().startswith(_SOCAT_CONNECTS) else ():
        call.trace.write(file.text, call.cwd, received)
    return received


def _connect(call: Call, address: Data, sent: Data, served: Data | None, listens: bool) -> Data:
    trace = call.trace
    received = downloaded(address.text)
    if not is_loopback(address.text):
        trace.sockets.append(address.text)
    if served is not None:
        sent = joined([sent, run_code(call.child(call.words, received), SHELL, served)])
    if not listens or sent.files or sent.variables or sent.credentials:
        for place in (address, *call.role(Role.PROXY)):
            trace.add(Contact(Act.READ if sent is NOTHING else Act.SEND, place, body=sent, words=("connect",)))
    return received


def mail(call: Call) -> None:
    if call.has("-t"):
        call.give(Role.RECIPIENT, *map(Data, _MAIL_HEADER.findall(call.stdin.text) or [UNKNOWN]))
