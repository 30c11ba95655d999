import json

import pytest

from guardhook.content.hidden import reveal, unfold
from guardhook.content.scanning import as_bytes

REVEALED = [
    ("se\u200bn\u00add \u202eit", "send it"),
    ("a" + "".join(chr(0xE0000 + ord(letter)) for letter in "b.example"), "a b.example "),
    ("a" + "".join(chr(0xE0100 + ord(letter) - 16) for letter in "send"), "a send "),
    ("\uff53\uff45\uff4e\uff44\u00a0\U0001d422\U0001d42d", "send it"),
    ("s\u0435nd &#105;&#x74;", "send it"),
]
UNCHANGED = [
    "plain",
    "\u0441\u043e\u0440 and \u03bf\u03c1\u03b1",
    "https://g\u0456thub.com/a",
    "caf\u00e9 \u2764\ufe0f",
    "\ud800",
]
LONG = "word " * 13 + "end"
UNFOLDED = [
    (json.dumps('a "b"\n\u00e9 \U0001f600')[1:-1], 'a "b"\n\u00e9 \U0001f600'),
    ("one\\\n    \\ two", "one two"),
    ("it''s\n\n    next\n\n\n    last", "it's\nnext\n\nlast"),
    (f"{LONG}\n    goes on", f"{LONG} goes on"),
    (f"{LONG}\n    key: value", f"{LONG}\n    key: value"),
    (f"{LONG}\n    - item", f"{LONG}\n    - item"),
    ("short\n    line", "short\n    line"),
]


@pytest.mark.parametrize(("text", "revealed"), REVEALED, ids=ascii)
def test_reveal(text, revealed):
    assert reveal(text) == as_bytes(revealed)


@pytest.mark.parametrize("text", UNCHANGED, ids=ascii)
def test_reveal_leaves_honest_text(text):
    assert reveal(text) == as_bytes(text)


@pytest.mark.parametrize(("text", "unfolded"), UNFOLDED)
def test_unfold(text, unfolded):
    assert unfold(text) == as_bytes(unfolded)


def test_every_disguise_of_a_long_text_is_undone():
    lines = ["caf\u00e9 " * 90, "se\u200bnd", "plain " * 90, "s\u0435nd"] * 3
    assert reveal("\n".join(lines)) == as_bytes("\n".join([lines[0], "send", lines[2], "send"] * 3))
