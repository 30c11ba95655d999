"""Programs whose output can be told exactly, so that it can be followed into paths, addresses and code."""

import base64
import posixpath
import re

from guardhook.effects.model import NOTHING, UNKNOWN, Data
from guardhook.effects.programs.apply import ENVIRONMENT
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.escapes import unescape
from guardhook.effects.programs.rows import Role
from guardhook.effects.programs.trace import SOME_FILES
from guardhook.effects.programs.values import COMPUTED, joined, transformed, with_text
from guardhook.patterns import lazy_pattern

_NEWLINE = Data("\n")
_ECHO_OPTION = lazy_pattern(r"-[neE]+$")
_CONVERSION = lazy_pattern(r"(%[-+ #0-9.*]{0,12}[a-zA-Z%])")
_CODED_CHARACTERS = lazy_pattern(r"(?:\\x[0-9a-fA-F]{2}|\\[0-7]{3,4}){3}")


def echo(call: Call) -> Data:
    words, options = list(call.words[1:]), ""
    while words and _ECHO_OPTION.match(words[0].text):
        options += words.pop(0).text
    line = joined(words, " ")
    return joined([_unescaped(line) if "e" in options else line, Data("" if "n" in options else "\n")])


def printf(call: Call) -> Data:
    words = [word for word in call.words[1:] if word.text != "--"]
    if not words:
        return COMPUTED
    pieces, arguments = _CONVERSION.split(words[0].text), words[:0:-1]
    parts = []
    while True:
        count = len(arguments)
        call.trace.spend(len(pieces) >> 4)
        for at, piece in enumerate(pieces):
            if at % 2 == 0 or piece == "%%":
                parts.append(_unescaped(with_text(words[0], piece.replace("%%", "%"))))
            elif arguments:
                parts.append(_unescaped(arguments.pop()) if piece[-1] == "b" else arguments.pop())
        if len(arguments) in (0, count):
            return joined(parts)


def _unescaped(data: Data) -> Data:
    text = with_text(data, unescape(data.text))
    return text + Data(decoded=True) if _CODED_CHARACTERS.search(data.text) else text


def cat(call: Call) -> Data:
    return call.read(*call.operands) if call.operands else call.stdin


def tee(call: Call) -> Data:
    for file in call.operands:
        call.trace.write(file.text, call.cwd, call.stdin, append=call.has("-a", "--append"))
    return call.stdin


def lines(call: Call) -> Data | None:
    """A filter that picks or reorders lines leaves a list of paths what it was."""
    if "/**/" in call.stdin.text and Role.READ not in call.roles and Role.WRITE not in call.roles:
        narrows = call.name not in ("sort", "uniq", "tac", "tr")
        return with_text(call.stdin, call.stdin.text.replace("/**/*\n", "/**/?*\n")) if narrows else call.stdin
    return None


def decode(call: Call) -> Data | None:
    """Spelled-out input is decoded, so that hidden code is judged for what it does as well."""
    text = call.stdin.text.strip()
    if call.operands[:1] not in ([], [Data("-")]) or Role.READ in call.roles or not text or UNKNOWN in text:
        return None
    try:
        if call.name == "rev":
            plain = "\n".join(line[::-1] for line in text.splitlines())
        else:
            decoder = {"xxd": bytes.fromhex, "base32": base64.b32decode}.get(call.name, base64.b64decode)
            plain = decoder(text).decode()
    except ValueError:
        return None
    return None if Role.WRITE in call.roles else with_text(call.stdin, plain) + Data(decoded=True)


def pwd(call: Call) -> Data:
    return Data(call.cwd)


def whoami(call: Call) -> Data:
    return Data(posixpath.basename(call.trace.home))


def path(call: Call) -> Data:
    if not call.operands:
        return COMPUTED
    name = call.operands[0]
    if call.name == "dirname":
        vague = UNKNOWN in name.text.rpartition("/")[2] and "/" not in name.text
        return with_text(name, UNKNOWN if vague else posixpath.dirname(name.text.rstrip("/")) or ".")
    if call.name == "basename":
        suffix = call.operands[1].text if call.operands[1:] else ""
        return with_text(name, posixpath.basename(name.text.rstrip("/")).removesuffix(suffix))
    return with_text(name, call.path(name.text))


def which(call: Call) -> Data:
    return Data(f"/usr/bin/{call.operands[0].text}") if call.operands else COMPUTED


def mktemp(call: Call) -> Data:
    template = call.operands[0].text if call.operands else ""
    folder = call.value("-p", "--tmpdir") or posixpath.dirname(template) or "/tmp"
    name = call.path(f"{folder}/tmp.{call.trace.steps:06}")
    if call.has("-d", "--directory"):
        call.trace.folders.add(name)
    return Data(name)


def ls(call: Call) -> Data:
    """Names only. A pattern comes back as it went in."""
    patterns = [word for word in call.operands if "*" in word.text or call.has("-d")]
    return joined([*patterns, NOTHING], "\n") + _NEWLINE if patterns and not call.has("-l") else COMPUTED


def printenv(call: Call) -> Data:
    values = [call.variables.get(name.text) or Data(UNKNOWN, variables=(name.text,)) for name in call.operands]
    return joined(values, "\n") if values else ENVIRONMENT


def search(call: Call) -> Data | None:
    """grep and its kin. Picking named lines out of the environment shows those variables, and no others."""
    patterns = call.values("-e", "--regexp") or call.operands[:1]
    if call.stdin == ENVIRONMENT and Role.READ not in call.roles and not call.has("-v") and len(patterns) == 1:
        names = [name.strip("^=$") for name in re.split(r"\\?\|", patterns[0].text)]
        if all(name in ("PATH", "HOME", "SHELL", "LANG", "TERM", "USER", "PWD", "NODE_ENV") for name in names):
            return transformed(Data(variables=tuple(names)))
    recursive = call.name in ("rg", "ag", "ack") or call.has("-r", "-R", "--recursive")
    if recursive and Role.READ not in call.roles and call.stdin is NOTHING:
        call.give(Role.READ, Data("."))
    globs = [glob.text for glob in call.values("--include", "-g", "--glob") if not glob.text.startswith("!")]
    if recursive and globs:
        roots = call.role(Role.READ)
        call.roles[Role.READ] = [
            *roots,
            *(Data(f"{root.text}/**/{glob}") for root in roots for glob in globs if _names_secrets(call, glob)),
        ]
    return lines(call)


def matching_files(call: Call) -> Data:
    """Which files match is unknown, but any that is found in a credential store holds a credential."""
    stores = [word.text for word in call.operands[1:] if call.trace.is_credential(call.path(word.text))]
    return Data("".join(f"{store}{SOME_FILES}\n" for store in stores), computed=True) if stores else COMPUTED


def _names_secrets(call: Call, glob: str) -> bool:
    return call.trace.is_credential(call.path(glob.rstrip("*")))


def envsubst(call: Call) -> Data:
    names = tuple(dict.fromkeys(re.findall(r"\$\{?(\w+)", call.stdin.text)))
    return transformed(call.stdin + Data(variables=names))


def clipboard(call: Call) -> Data:
    if call.stdin is NOTHING:
        return call.trace.clipboard
    call.trace.clipboard = call.stdin
    return NOTHING
