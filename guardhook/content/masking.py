"""Makes text safe to store and to show."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from guardhook.content.disguises import layers_of
from guardhook.content.randomness import looks_random
from guardhook.content.scanning import Span, narrow, occurs, spans
from guardhook.content.secrets import secret_name, sightings_in
from guardhook.content.secrets.settings import NAMED_SETTING, settings_in, user_infos
from guardhook.content.secrets.values import UUID, is_reference

if TYPE_CHECKING:
    from guardhook.content.fingerprints import Fingerprints

MARKER = "[secret]"

_ARGUMENT = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s"';|&]+)"""
_SAME_COMMAND = r"\b[^\n|;&]{0,300}? "
_LOGIN = r""" (?:-[uUa] ?|--(?:proxy-)?user[ =]|--auth[ =])["']?[\w.@+$-]{0,256}:(?!\d+\b|//)([^\s"']+)"""
# A cheap clue, then the form that it announces. The form's one group is the secret.
_COMMAND_FORMS = {
    " -[uU]| --(?:proxy-)?user| -a | --auth": _LOGIN,
    "mysql|mariadb": rf"\b(?:mysql|mariadb)\w{{0,8}}{_SAME_COMMAND}-p({_ARGUMENT})",
    "sshpass|login|mongo": rf"\b(?:sshpass|login|mongo\w{{0,8}}){_SAME_COMMAND}-p ?({_ARGUMENT})",
    "redis-cli": rf"\bredis-cli{_SAME_COMMAND}-a ({_ARGUMENT})",
    "sqlcmd": rf"\bsqlcmd{_SAME_COMMAND}-P ?({_ARGUMENT})",
    "secret set": rf"\bsecret set{_SAME_COMMAND}(?:-b|--body)[ =]({_ARGUMENT})",
    "(?i:password|identified by) '": r"(?i:password|identified by) ('[^'\n]*')",
}
_NAMED_ARGUMENT = rf"(?:(?<!\S)--?|\bset +)([A-Za-z_][\w./:-]{{0,80}}) +(?=((?!-){_ARGUMENT}))"
_NAMED_ARGUMENT_CLUE = r"(?:-|set +)[\w./:-]*(?i:secret|token|pass|pwd|key|auth)[\w-]* "
_COMMAND_CLUES = "|".join([*_COMMAND_FORMS, _NAMED_ARGUMENT_CLUE])

_BLOB = r"[\w+/=-]*[A-Za-z0-9]{14}[\w+/=-]*"
_SPELLED_OUT = r"(?:%[0-9A-Fa-f]{2}|\\x[0-9A-Fa-f]{2}|\\u[0-9A-Fa-f]{4}|&#x?[0-9A-Fa-f]+;){8,}|\b(?:[\w-] ){15,}\w\b"
_MAY_BE_ENCODED = r"[A-Za-z0-9]{14}|%[0-9A-Fa-f]{2}|\\[xu][0-9A-Fa-f]{2}|&#|(?:\b\w\w?[ :,]+){8}"
_SHORTEST_DECODED = 16


def mask(text: str, fingerprints: "Fingerprints | None" = None) -> str:
    """`text` without anything that is or may be a secret. Paths, hosts, commit hashes and words stay."""
    data = narrow(text)
    found = [*_secrets(text, fingerprints), *_named(text, data), *_arguments(text, data)]
    if not text.isascii() or occurs(_MAY_BE_ENCODED, data):
        found += [*_encoded(text), *_blobs(text, data), *spans(_SPELLED_OUT, data)]
    return _replaced(text, found)


def mask_secrets(text: str, fingerprints: "Fingerprints | None" = None) -> str:
    """`text` without the secrets that `find_secrets` would report and without known copies. For large texts."""
    return _replaced(text, _secrets(text, fingerprints))


def one_line(text: str, limit: int) -> str:
    """At most `limit` characters that cannot move the cursor, hide text or reorder it. Mask before cutting."""
    shown = text[: limit + 1]
    if not shown.isprintable():
        shown = "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in shown)
    return shown if len(shown) <= limit else shown[: max(0, limit - 1)] + "…"[:limit]


def _secrets(text: str, fingerprints: "Fingerprints | None") -> list[Span]:
    copies = fingerprints.find(text) if fingerprints else []
    return [(copy.start, copy.end) for copy in copies] + [(each.start, each.end) for each in sightings_in(text)]


def _named(text: str, data: bytes) -> Iterator[Span]:
    """Whatever stands under a secret's name. A needless mask costs little, so no value is too weak."""
    for setting in settings_in(text, data, NAMED_SETTING):
        if secret_name(setting.name) and _is_literal(setting.value):
            yield setting.start, setting.start + len(setting.value)
    yield from (match.span(2) for match in user_infos(text, data) if _is_literal(match[2]))


def _arguments(text: str, data: bytes) -> Iterator[Span]:
    if not occurs(_COMMAND_CLUES, data):
        return
    for clue, form in _COMMAND_FORMS.items():
        if re.search(clue, text):
            yield from (match.span(1) for match in re.finditer(form, text) if _is_literal(match[1]))
    for match in re.finditer(_NAMED_ARGUMENT, text):
        if secret_name(match[1]) and _is_literal(match[2]):
            yield match.span(2)


def _is_literal(value: str) -> bool:
    value = value.strip("\"'")
    return len(value) > 2 and value.lower() not in ("true", "false", "none", "null") and not is_reference(value)


def _encoded(text: str) -> Iterator[Span]:
    layers = layers_of(text, _SHORTEST_DECODED)
    next(layers)
    for layer in layers:
        for sighting in sightings_in(layer.text):
            yield layer.origin(sighting.start, sighting.end)[:2]


def _blobs(text: str, data: bytes) -> Iterator[Span]:
    """Random-looking stretches. In a path or an address, the readable segments around them stay."""
    for start, end in spans(_BLOB, data):
        segments = re.compile(r"[^/=]+(?:=+$)?").finditer(text, start, end)
        opaque = [segment for segment in segments if _is_opaque(segment[0])]
        if sum(len(segment[0]) for segment in opaque) >= 16:
            yield opaque[0].start(), opaque[-1].end()


def _is_opaque(segment: str) -> bool:
    if re.fullmatch(r"[0-9a-f]{40}", segment):
        # A commit hash, unless it is text in hex.
        return all(32 <= byte < 127 for byte in bytes.fromhex(segment))
    if re.fullmatch(r"[0-9a-f]{1,19}", segment):
        return False
    if segment.isdigit():
        return len(segment) > 20
    runs = re.findall(r"[A-Za-z0-9]{14,}", re.sub(UUID, "", segment))
    if runs:
        return any(looks_random(run) and (len(run) > 20 or not run.isdigit()) for run in runs)
    return segment.isalnum() and not segment.islower() and not segment.istitle() and looks_random(segment)


def _replaced(text: str, found: Iterable[Span]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(found):
        if start > done or not pieces:
            pieces += [text[done:start], MARKER]
        done = max(done, end)
    return "".join(pieces) + text[done:]
