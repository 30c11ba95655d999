"""Builds HTML in such a way that a plain string can only ever be text."""

import sys
from collections.abc import Iterable
from html import escape

from guardhook.content.masking import one_line


class Html(str):
    """Markup that this package made."""


Child = str | Iterable["Child"] | None


def tag(name: str, classes: str = "", *children: Child, **attributes: object) -> Html:
    pairs = {"class": classes or None, **attributes}.items()
    written = "".join(f' {key.replace("_", "-")}="{_text(str(value))}"' for key, value in pairs if value is not None)
    return Html(f"<{name}{written}>{_markup(children)}</{name}>")


def _markup(child: Child) -> str:
    if isinstance(child, Html):
        return child
    if isinstance(child, str):
        return _text(child)
    return "".join(map(_markup, child or ()))


def _text(text: str) -> str:
    return escape(one_line(text, sys.maxsize))
