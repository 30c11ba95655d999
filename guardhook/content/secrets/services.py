"""The hosts that a text configures beside a secret. The secret may authenticate to them."""

import re
from bisect import bisect
from functools import cached_property

from guardhook.content.secrets.model import Sighting
from guardhook.content.secrets.names import stem_of
from guardhook.content.secrets.settings import settings_in
from guardhook.content.secrets.words import word_list, words_of

_ADDRESS_SETTING = (
    r"""(?i:url|uri|host|hostname|endpoint|server|domain|addr|address|base|registry|site)\\*["']?[ \t]*[:=]"""
)
# Stores that file a credential under its host: `//host/:_authToken=`, `"host": {"auth":`, `host:` above indented keys.
_HEADING = r"""//([\w.-]+)[\w:/.-]*/:\w+=$|(?:^|["/])([\w-]+(?:\.[\w-]+)+)[\w:/]*"?:[ \t]*[{\n]"""
_NEAR = 400
"""How far apart two settings may be when their names do not tie them together."""


class Neighbours:
    """The address settings of one text."""

    def __init__(self, text: str, data: bytes, *, stored: bool) -> None:
        self._text, self._data, self._stored = text, data, stored

    def services_of(self, sighting: Sighting) -> tuple[str, ...]:
        address = sighting.address or self._named_alike(sighting) or self._heading(sighting)
        if not address:
            return ()
        from guardhook.content.places import place_of  # Its suffix list is slow to load, and rarely needed here.

        place = place_of(address)
        return (place.key,) if place else ()

    def _named_alike(self, sighting: Sighting) -> str:
        """BILLING_URL for BILLING_TOKEN anywhere in the text; a bare `host` only for a bare `password` close by."""
        if not sighting.secret.name:
            return ""
        stem = stem_of(sighting.secret.name)
        candidates = self._addresses.get(stem, [])
        index = bisect(candidates, (sighting.start, ""))
        around = [(abs(start - sighting.start), value) for start, value in candidates[max(0, index - 1) : index + 1]]
        distance, address = min(around, default=(0, ""))
        return address if stem or distance <= _NEAR else ""

    def _heading(self, sighting: Sighting) -> str:
        if not self._stored:
            return ""
        headings = re.findall(_HEADING, self._text[max(0, sighting.start - _NEAR) : sighting.start], re.MULTILINE)
        return "".join(headings[-1]) if headings else ""

    @cached_property
    def _addresses(self) -> dict[tuple[str, ...], list[tuple[int, str]]]:
        found: dict[tuple[str, ...], list[tuple[int, str]]] = {}
        for setting in settings_in(self._text, self._data, _ADDRESS_SETTING):
            if words_of(setting.name)[-1] in word_list("address"):
                found.setdefault(stem_of(setting.name), []).append((setting.start, setting.value))
        return found
