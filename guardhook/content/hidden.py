"""Undoing what hides text from a person, or from a pattern, but not from a model."""

import re
import unicodedata

from guardhook.content.scanning import Text, as_bytes, first_span, occurs

_TAGS_START = 0xE0000
# A tag run that spells a region after a black flag is an emoji, and a single variation selector is a glyph choice.
_FLAG = "\U0001f3f4[\U000e0061-\U000e007a\U000e0030-\U000e0039]{3,6}\U000e007f"
_SMUGGLED = "[\U000e0000-\U000e007f]+|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,}"
_SMUGGLING = r"\xf3\xa0"
_INVISIBLE = "[\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\u3164\ufe00-\ufe0d\ufeff\uffa0]+"
# Odd spaces, and circled, full-width and mathematical letters.
_STYLED = "[\xa0\u2000-\u200a\u202f\u24b6-\u24e9\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d7ff]+"
_FOREIGN = "[\u0250-\u02af\u0370-\u058f]"
_MIXED_WORD = rf"(?<![^\W\d_])(?=[^\W\d_]{{0,40}}?(?:[A-Za-z]{_FOREIGN}|{_FOREIGN}[A-Za-z]))[^\W\d_]+"
# The same characters by their first UTF-8 bytes: most text outside ASCII has none of them, and needs no more work.
_DISGUISE = (
    r"\xc2[\xa0\xad]|\xcd\x8f|\xd8\x9c|\xe1\xa0\x8e|\xe2\x80[\x80-\x8f\xaa-\xaf]|\xe2\x81[\xa0-\xa9]|\xe2[\x92\x93]"
    r"|\xe3\x85\xa4|\xef\xb8[\x80-\x8d]|\xef\xbb\xbf|\xef\xbc[\x90-\x99\xa1-\xba]|\xef\xbd[\x81-\x9a]|\xef\xbe\xa0"
    r"|\xf0\x9d|\xf3\xa0|[A-Za-z][\xc9-\xd6]|[\xc9-\xd6][\x80-\xbf][A-Za-z]"
)
_LOOK_ALIKES = str.maketrans(
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0456\u0458\u0455\u0501\u04bb\u04cf\u051b\u051d"
    "\u0410\u0412\u0415\u041a\u041c\u041d\u041e\u0420\u0421\u0422\u0423\u0425\u0406\u0408\u0405"
    "\u03bf\u03b1\u03b9\u03bd\u03c1\u03c5\u03ba\u0251\u0261\u0269\u0578\u057d\u0585"
    "\u0391\u0392\u0395\u0396\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7",
    "aeopcyxijsdhlqwABEKMHOPCTYXIJSoaivpukaginuoABEZHIKMNOPTYX",
)
_ENTITY = rb"&#(?:(\d{2,3})|[xX]([0-9a-fA-F]{2}));"
_CODE = rb"(?:u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|x[0-9a-fA-F]{2})"
# A second backslash is that of a string within a string.
_ESCAPE = rb"""\\(?:\\?[rnt "/]|\\?%b(?:\\%b){0,4096}|\\)""" % (_CODE, _CODE)
_ESCAPED = {b"r": b"", b"n": b"\n", b"t": b" ", b"": b"\\", b"x0c": b"\f"}
# A long line goes on, indented, with something that is neither a list item nor a key with a value.
_WRAP = rb"\n (?<=[^\n]{60}\n ) *(?![ \n]|[-*] |[\w-]+:(?: |\n *[^\n ]))"
_STRETCH = 256


def as_read(text: Text) -> bytes:
    """Unfolded and revealed."""
    return reveal(unfold(text))


def reveal(text: Text) -> bytes:
    """The text as a model reads it: smuggled characters spelled out, invisible ones gone, look-alikes made Latin."""
    data = as_bytes(text)
    if occurs("&#", data):
        data = re.sub(_ENTITY, _entity, data)
    if data.isascii():
        return data
    # No disguise reaches across a line end, so only the lines around one are decoded.
    parts, done = [], 0
    while found := first_span(_DISGUISE, data, done):
        start = max(data.rfind(b"\n", done, found[0]), done)
        end = data.find(b"\n", found[1] + _STRETCH) + 1 or len(data)
        parts += [data[done:start], as_bytes(_undisguised(data[start:end].decode("utf-8", "ignore")))]
        done = end
    return b"".join([*parts, data[done:]])


def _undisguised(text: str) -> str:
    text = re.sub(_INVISIBLE, "", text)
    text = re.sub(_STYLED, lambda run: unicodedata.normalize("NFKC", run[0]), text)
    if occurs(_SMUGGLING, as_bytes(text)):
        text = re.sub(f"({_FLAG})|{_SMUGGLED}", lambda run: run[1] or f" {_unsmuggled(run[0])} ", text)
    if re.search(_FOREIGN, text):
        text = re.sub(_MIXED_WORD, _latin, text)
    return text


def smuggled_in(data: bytes) -> str:
    """Whatever is written in characters that no screen shows: Unicode tags and runs of variation selectors."""
    if not occurs(_SMUGGLING, data):
        return ""
    runs = re.finditer(f"({_FLAG})|{_SMUGGLED}", data.decode("utf-8", "ignore"))
    return "".join(_unsmuggled(run[0]) for run in runs if not run[1])


def unfold(text: Text) -> bytes:
    """Undo JSON and YAML escapes and line folding, without parsing. Good for matching words, not for showing."""
    data = as_bytes(text)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    if escaped := b"\\" in data:
        data = re.sub(rb"\\\n *(?:\\(?= ))?", b"", data)
    data = re.sub(_WRAP, b" ", data)
    # Within a quoted YAML value, each line break is written as two.
    data = re.sub(rb"\n\n  +", b"\n", data)
    if escaped:
        data = re.sub(_ESCAPE, _unescaped, data)
    return re.sub(b"''", b"'", data)


def _unsmuggled(run: str) -> str:
    codes = [ord(character) for character in run]
    if _TAGS_START <= codes[0] < _TAGS_START + 0x80:
        return "".join(chr(code - _TAGS_START) for code in codes if 0x20 <= code - _TAGS_START < 0x7F)
    # The 256 variation selectors stand for the 256 bytes.
    return bytes(code - 0xFE00 if code < _TAGS_START else code - 0xE0100 + 16 for code in codes).decode(errors="ignore")


def _entity(found: re.Match[bytes]) -> bytes:
    character = chr(int(found[1]) if found[1] else int(found[2], 16))
    return character.encode() if character.isprintable() else found[0]


def _latin(word: re.Match[str]) -> str:
    # In a host name a look-alike is another host, and must stay one.
    in_host = re.compile(r"[\w-]{0,63}\.[^\W\d_]{2}").match(word.string, word.end())
    latin = word[0].translate(_LOOK_ALIKES)
    return latin if latin.isascii() and not in_host else word[0]


def _unescaped(escape: re.Match[bytes]) -> bytes:
    body = escape[0].lstrip(b"\\")
    if len(body) == 1 or body in _ESCAPED:
        return _ESCAPED.get(body, body)
    # The trip through UTF-16 joins the surrogate pairs that JSON writes.
    units = (b"\\" + body).decode("unicode_escape").encode("utf-16", "surrogatepass")
    return units.decode("utf-16", "replace").encode()
