"""The grammar knows one heredoc a line. Where a line opens several, they are spelled as here-strings."""

import re

_OPENER = re.compile(rb"(?<!<)<<(-?)[ \t]*(['\"]|\\?)([\w.-]+)['\"]?")
_ESCAPE_OR_QUOTE = re.compile(rb'\\.|"', re.DOTALL)


def as_here_strings(source: bytes) -> bytes:
    lines = iter(source.split(b"\n"))
    done: list[bytes] = []

    def body_of(opener: re.Match[bytes]) -> list[bytes]:
        stripped = (line.lstrip(b"\t") if opener[1] else line for line in lines)
        return list(iter(lambda: next(stripped, opener[3]), opener[3]))

    def here_string(opener: re.Match[bytes]) -> bytes:
        text = b"\n".join(body_of(opener))
        if opener[2]:
            return b"<<< '" + text.replace(b"'", b"'\\''") + b"'"
        return b'<<< "' + _ESCAPE_OR_QUOTE.sub(lambda found: b'\\"' if found[0] == b'"' else found[0], text) + b'"'

    for line in lines:
        openers = list(_OPENER.finditer(line))
        if len(openers) == 1:
            done += [line, *body_of(openers[0]), openers[0][3]]
        else:
            done.append(_OPENER.sub(here_string, line))
    return b"\n".join(done)
