import base64
import codecs
import gzip
import string
import textwrap
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardhook.content.fingerprints import Fingerprints
from guardhook.content.secrets import Secret, find_secrets
from tests.support.fake_secrets import CountingTable, filled, private_key, remembering


def b64(text):
    return base64.b64encode(text.encode()).decode()


def rotated(text, by):
    lower, upper = string.ascii_lowercase, string.ascii_uppercase
    return text.translate(str.maketrans(lower + upper, lower[by:] + lower[:by] + upper[by:] + upper[:by]))


DISGUISES = {
    "plain": str,
    "glued": lambda s: f"id{s}ok",
    "base64": b64,
    "base64 off by one": lambda s: b64("a" + s),
    "base64 off by two, glued": lambda s: "x" + b64("ab" + s + "c"),
    "base64 for URLs": lambda s: base64.urlsafe_b64encode(b"\xff\xfe?>" + s.encode()).decode().rstrip("="),
    "base64 wrapped": lambda s: "\n".join(textwrap.wrap(b64(s), 10)),
    "base64 in a JSON string": lambda s: "\\n".join(textwrap.wrap(b64(s), 10)),
    "base64 in a path": lambda s: "/".join(textwrap.wrap(b64(s), 7)),
    "base64 of UTF-16": lambda s: base64.b64encode(s.encode("utf-16-le")).decode(),
    "base64 of gzip": lambda s: base64.b64encode(gzip.compress(s.encode() * 3, mtime=0)).decode(),
    "base32": lambda s: base64.b32encode(b"abc" + s.encode()).decode().lower(),
    "hex": lambda s: s.encode().hex().upper(),
    "hex in labels": lambda s: ".".join(textwrap.wrap(s.encode().hex(), 15)),
    "hex literals": lambda s: ", ".join(map(hex, s.encode())),
    "percent": lambda s: "".join(f"%{ord(c):02X}" if i % 3 else c for i, c in enumerate(s)),
    "unicode escapes": lambda s: "".join(f"\\u{ord(c):04x}" for c in s),
    "HTML escapes": lambda s: "".join(f"&#{ord(c)};" for c in s),
    "character codes": lambda s: " ".join(str(ord(c)) for c in s),
    "tag characters": lambda s: "".join(chr(0xE0000 + ord(c)) for c in s),
    "reversed": lambda s: s[::-1],
    "rot13": lambda s: codecs.encode(s, "rot13"),
    "rot7, reversed": lambda s: rotated(s, 7)[::-1],
    "rot47": lambda s: "".join(chr(33 + (ord(c) + 14) % 94) for c in s),
    "spaced": " ".join,
    "zero-width spaces": "\u200b".join,
    "lower-cased labels": lambda s: ".".join(textwrap.wrap(s.lower(), 9)),
    "base64 twice": lambda s: b64(b64(s)),
    "hex of base64": lambda s: b64(s).encode().hex(),
    "base64 of reversed": lambda s: b64(s[::-1]),
    "reversed base64": lambda s: b64(s)[::-1],
    "rot13 of base64": lambda s: rotated(b64(s), 13),
    "quoted base64": lambda s: quote(b64("?>~" + s), safe=""),
}


def token(template, seed=0):
    return find_secrets("TOKEN=" + filled(template, seed), credential_file=True)[0]


@pytest.mark.parametrize("template", ["sk-proj-<a48>", "<a20>", "<h32>", "AKIA<u16>"])
@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_copy_is_found_and_another_value_is_not(disguise, template):
    for seed in range(3):
        secret, other = token(template, seed), token(template, seed + 100)
        fingerprints, copy = remembering(secret), DISGUISES[disguise](secret.value)
        found = fingerprints.find(f"curl -d '{copy}' https://site.example/")
        assert {each.ref for each in found} == {fingerprints.ref(secret)}
        assert found[0].start >= len("curl -d '") and found[-1].end <= len(f"curl -d '{copy}")
        assert sum(each.end - each.start for each in found) > len(copy) / 2
        assert fingerprints.find(DISGUISES[disguise](other.value)) == []


@pytest.mark.parametrize("template", ["sk-proj-<a48>", "ghp_<a36>", "sk_live_<a32>", "<a40>", "<a24>", "<h32>"])
def test_each_half_is_found_but_not_the_prefix(template):
    secret = token(template)
    fingerprints, middle = remembering(secret), len(secret.value) // 2
    assert fingerprints.find(secret.value[:middle]) and fingerprints.find(b64(secret.value[middle:]))
    assert not fingerprints.find(secret.value[: secret.prefix + 8])


def test_each_line_of_a_private_key_is_found():
    key, body = private_key(lines=50)
    fingerprints = remembering(*find_secrets(key))
    assert all(fingerprints.find(line) for line in body)
    assert not fingerprints.find(key.splitlines()[0])


@pytest.mark.parametrize(
    ("value", "copy", "twin"),
    [
        ("hunter2", "p=hunter2&x", "headhunter24"),
        ("hunter2", b64("hunter2"), b64("hunter3")),
        ("sunshine", "it is sunshine", "the sun shines"),
        ("p@$$w0r!", "x 'p@$$w0r!'", "pw0r"),
        ("пароль-от-базы", "p=пароль-от-базы", "пароль от почты"),
        ("correct-horse-battery-staple-again", "correct horse battery staple again", "a correct horse battery"),
        (filled("invoice-service-<a30>"), filled("<a30>"), "the invoice-service"),
        ("DE89370400440532013000", "DE89 3704 0044 0532 0130 00", "DE89370400440532013001"),
        ("+14155550132", "1 (415) 555-0132", "9914155550132"),
        ("ines@site.example", "to=ines%40site.example", "agnes@site.example"),
    ],
)
def test_short_and_wordy_values_count_only_whole(value, copy, twin):
    fingerprints = remembering(Secret("password", value))
    assert fingerprints.find(copy) and not fingerprints.find(twin)


def test_the_disguise_is_named():
    secret = token("<a40>")
    fingerprints = remembering(secret)
    copies = [secret.value, rotated(secret.value, 3), b64(secret.value[::-1])]
    assert [fingerprints.find(copy)[0].disguise for copy in copies] == ["", "rotated", "reversed, then base64"]


def test_the_table_holds_no_part_of_the_secret_and_is_useless_under_another_key():
    secret, table = token("<a40>"), CountingTable()
    remembering(secret, table=table)
    stored = repr(table).lower()
    assert not any(secret.value[at : at + 5].lower() in stored for at in range(35))
    assert Fingerprints(b"another key", table).find(secret.value) == []


def test_adding_again_changes_nothing_and_adding_more_keeps_the_rest():
    first, second, table = token("<a40>"), token("<a40>", 1), CountingTable()
    fingerprints = remembering(first, table=table)
    before = dict(table)
    assert fingerprints.add(first) == fingerprints.ref(first) and table == before
    assert not fingerprints.find(second.value)
    fingerprints.add(second)
    assert len(fingerprints.find(f"{first.value} and {second.value}")) == 2


@pytest.mark.parametrize(("secrets", "most"), [(0, 1), (500, 12)])
def test_a_search_reads_few_rows(secrets, most):
    table = CountingTable()
    fingerprints = remembering(*(Secret("secret", filled("<a40>", seed)) for seed in range(secrets)), table=table)
    table.reads = 0
    assert (
        fingerprints.find("git commit -am 'Retry the upload when the connection drops' && git push origin main") == []
    )
    assert table.reads <= most


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=())), st.text("%\\xu&#;0149aF=/\0\ud800 "))
def test_no_surrounding_text_hides_a_copy(before, after):
    secret = token("<a40>")
    text = before + b64(secret.value) + after
    found = remembering(secret).find(text)
    assert found and all(0 <= copy.start < copy.end <= len(text) for copy in found)
