"""Linear-time patterns over the bytes of a text."""

from functools import cache
from typing import Any

import re2


def as_bytes(text: str) -> bytes:
    """UTF-8, in which a lone surrogate becomes a question mark."""
    return text.encode("utf-8", "replace")


@cache
def byte_pattern(pattern: str) -> Any:
    """Compile for matching byte by byte, which is the quickest way both to compile and to run.

    A character outside ASCII stands for its UTF-8 bytes, so it needs a group to be repeated and fits in no class.
    """
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.log_errors = False
    return re2.compile(pattern.encode(), options)
