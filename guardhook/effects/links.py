"""Paths as the kernel reads them."""

from collections.abc import Callable

from guardhook.disk import absolute

_STEPS_UP = 16


def located(text: str, cwd: str, home: str, resolve: Callable[[str], str]) -> str:
    """`link/../x` lies beside the link's target, so what stands before each `..` is resolved first."""
    for _ in range(_STEPS_UP if "/.." in text else 0):
        before, up, after = (text + "/").partition("/../")
        if not (up and before):
            break
        cwd, text = absolute("..", resolve(absolute(before, cwd, home)), home), "./" + after
    return resolve(absolute(text, cwd, home))
