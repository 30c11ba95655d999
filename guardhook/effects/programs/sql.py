"""Leaves out of SQL what is only data."""

import re

from guardhook.patterns import lazy_pattern

_DATA = lazy_pattern(r"""'[^']*'|"[^"]*"|`[^`]*`|--\s[^\n]*|^#[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL | re.MULTILINE)
# Text that is run after all, and quoting that the dialects end at different places.
_UNCERTAIN = lazy_pattern(
    r"""(?i)\b(?:exec|execute|prepare|sp_executesql|dblink\w*|do)\b|gexec|/\*M?!|\\['"]|\$\w{0,40}\$|.#|--\S"""
)


def statements(text: str) -> str:
    """A quoted name or text becomes one word, and a comment a blank."""
    if _UNCERTAIN.search(text):
        return text
    return _DATA.sub(lambda found: "x" if found[0][0] in "'\"`" else " ", text)
