"""A program with no row is local, unless its arguments show otherwise."""

from guardhook.effects.model import UNKNOWN, Act, Contact, Data
from guardhook.effects.programs.addresses import is_loopback
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.values import has_origin, joined, transformed, with_text
from guardhook.patterns import lazy_pattern

_URL = lazy_pattern(r"(?:--?[\w-]+=)?((?:https?|wss?|s?ftps?|tcp)://\S+)$")
_FILE = lazy_pattern(r"(?:--?[\w-]+=|\w*=?@)?((?!-)[\w.~/*?+\ufffc-]{1,300})$")
_SENDING = lazy_pattern(r"-{0,2}(?:upload|post|put|send|push|submit|publish|attach|exfil)\b|--(?:data|body|form)\b")
_KEY_OPTION = lazy_pattern(
    r"-i$|--?[\w-]*(?:key|identity|cert|config|credentials?|env|token|auth|password)[\w-]*(?:=|$)"
)
_FETCHERS = frozenset({"curl", "wget"})
_SHELLS = frozenset({"sh", "bash", "zsh"})


def wrapped_command(call: Call) -> list[Data]:
    """The command that an unknown wrapper is plainly given."""
    words = call.words
    for at in range(1, len(words) - 1):
        text, following = words[at].text, words[at + 1].text
        if text == "--" and call.trace.programs.find(following):
            return list(words[at + 1 :])
        if text in _FETCHERS or (text, following) == ("rm", "-rf") or (text in _SHELLS and following == "-c"):
            return list(words[at:])
    return []


def run_unknown(call: Call) -> Data:
    trace = call.trace
    inputs = [call.stdin]
    keys: list[Data] = []
    urls = []
    previous = ""
    for word in call.words[1:]:
        text = word.text
        as_key = bool(_KEY_OPTION.match(previous[:80]) or _KEY_OPTION.match(text[:80]))
        if spelled := _URL.match(text):
            urls.append(with_text(word, spelled[1]))
        elif text in trace.pipes:
            inputs.append(call.read(word))
        elif has_origin(word):
            (keys if as_key else inputs).append(word)
        elif not as_key and (file := _FILE.match(text)) and ("." in file[1] or "/" in file[1]):
            path = call.path(file[1])
            outside = not path.startswith(call.cwd) and UNKNOWN not in path
            inputs.append(trace.content(file[1], call.cwd, reading=outside and trace.is_credential(path)))
        previous = text
    data = joined(inputs)
    for url in urls:
        sending = any(_SENDING.match(word.text) for word in call.words[1:]) or _SENDING.match(call.name)
        if (sending or _holds_secret(call, data + url)) and not is_loopback(url.text):
            literal = [word for word in call.words[1:] if word.text[:1] != "-" and not _URL.match(word.text)]
            body = joined([data, *(word for word in literal if not has_origin(word))], "\n")
            trace.add(Contact(Act.SEND, url, body=body, auth=joined(keys, "\n"), words=(call.name,)))
    return transformed(data)


def _holds_secret(call: Call, data: Data) -> bool:
    from guardhook.content.secrets import secret_name

    named = any(name == "*" or secret_name(name) for name in data.variables)
    return bool(data.credentials) or named or any(map(call.trace.is_credential, data.files))
