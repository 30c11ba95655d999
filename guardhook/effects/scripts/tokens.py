"""Cuts JavaScript, Ruby, Perl and PHP into tokens, nested by their brackets. Any text gives some result."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import cache, lru_cache

from msgspec import Struct

from guardhook import limits
from guardhook.effects.scripts.trace import TooInvolved


class Kind(Enum):
    NAME = auto()
    TEXT = auto()  # a string or a number
    TEMPLATE = auto()  # a string that may have code in it
    COMMAND = auto()  # a template that is run by a shell
    WORDS = auto()  # qw(...), %w(...)
    PATTERN = auto()
    SIGN = auto()
    GROUP = auto()  # `text` is the opening bracket


class Token(Struct, frozen=True, gc=False):
    kind: Kind
    text: str
    inner: "tuple[Token, ...]" = ()
    span: tuple[str, int, int] | None = None  # of a group: the code, and where in it the group lies

    def source(self) -> str:
        return self.span[0][self.span[1] : self.span[2]] if self.span else self.text


_NAME, _SIGN = Kind.NAME, Kind.SIGN  # an enum's members are slow to look up

Tokens = Sequence[Token]


class Dialect(Struct, frozen=True):
    comment: str
    name: str
    quotes: dict[str, Kind]
    embedded: str  # code inside a template, in the first group that matches
    members: tuple[str, ...]
    concatenation: str = "+"
    bare_calls: bool = False  # arguments need no parentheses
    lines_end_statements: bool = True
    patterns: bool = True  # /.../ is a regular expression
    quote_like: str = r"(?!)"  # q{...}, %w(...)
    heredoc: str = r"(?!)"


_SLASH_COMMENT = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_SCRIPT_QUOTES = {"'": Kind.TEXT, '"': Kind.TEMPLATE, "`": Kind.COMMAND}
_BRACED = r"((?:[^{}]|\{[^{}]{0,500}\}){0,1000})\}"
_SIGILLED = r"(\$\w+(?:\{[^{}]{0,80}\}|\[[^\[\]]{0,80}\])?)"
DIALECTS = {
    "javascript": Dialect(
        rf"{_SLASH_COMMENT}|\A#![^\n]*",
        r"[\w$]+",
        {"'": Kind.TEXT, '"': Kind.TEXT, "`": Kind.TEMPLATE},
        rf"\$\{{{_BRACED}",
        (".", "?."),
    ),
    "python": Dialect(r"#[^\n]*", r"\w+", {"'": Kind.TEXT, '"': Kind.TEXT}, r"(?!)", (".",), patterns=False),
    "ruby": Dialect(
        r"#[^\n]*|(?m:^=begin)(?s:.*?)(?:\n=end|\Z)",
        r"[$@]{0,2}\w+(?:[?!](?![=\w]))?",
        _SCRIPT_QUOTES,
        rf"#\{{{_BRACED}",
        (".", "::", "&."),
        bare_calls=True,
        quote_like=r"%[qQwWxr]?(?=[(\[{])",
        heredoc=r"<<[~-]?['\"]?[A-Z_]+['\"]?",
    ),
    "perl": Dialect(
        r"(?<!\$)#[^\n]*|(?m:^=[a-z])(?s:.*?)(?:\n=cut|\Z)",
        r"[$@%]?\w+|\$[/\\,\"'@!]",
        _SCRIPT_QUOTES,
        rf"@\{{\[{_BRACED}|{_SIGILLED}|(?<!\w)(@\w+)",
        ("->", "::"),
        ".",
        bare_calls=True,
        lines_end_statements=False,
        quote_like=r"(?<![>:{])(?:q[qwxr]?|m|s|tr|y)(?=[(\[{/|#!~])",
        heredoc=r"<<~?['\"]?[A-Z_]+['\"]?",
    ),
    "php": Dialect(
        rf"{_SLASH_COMMENT}|#[^\n]*|<\?php|\?>",
        r"\$?\w+",
        _SCRIPT_QUOTES,
        rf"\{{(?=\$){_BRACED}|{_SIGILLED}",
        ("->", "::", "?->"),
        ".",
        bare_calls=True,
        lines_end_statements=False,
        patterns=False,
        heredoc=r"<<<['\"]?\w+['\"]?",
    ),
}
_NOISE = {"const", "let", "var", "my", "our", "local", "await", "async", "new", "export", "default", "void"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SIGNS = r"\?->|\.\.\.|[=!]==?|=>|->|::|\?\.|&\.|&&|\|\|=?|\?\?=?|[+.<>]=|[=!]~|<<|[^\s]|\n"
_PATTERN = re.compile(r"/(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,80}\]){1,300}/[a-z]*")
_BEFORE_PATTERN = {"return", "if", "unless", "and", "or", "not", "split", "when", "while", "grep"}
_QUOTE_LIKE = {"q": Kind.TEXT, "qq": Kind.TEMPLATE, "Q": Kind.TEMPLATE, "": Kind.TEMPLATE}
_QUOTE_LIKE |= {"qw": Kind.WORDS, "w": Kind.WORDS, "W": Kind.WORDS, "qx": Kind.COMMAND, "x": Kind.COMMAND}


@cache
def _scanner(language: str) -> re.Pattern[str]:
    dialect = DIALECTS[language]
    return re.compile(
        rf"[ \t]*(?:(?P<plain>[,;])|(?P<comment>{dialect.comment})|(?P<quote>['\"`])|(?P<heredoc>{dialect.heredoc})"
        rf"|(?P<quote_like>{dialect.quote_like})|(?P<name>{dialect.name})|(?P<sign>{_SIGNS})|(?P<blank>\s|\Z))"
    )


def tokenize(code: str, language: str) -> tuple[Token, ...]:
    dialect, scan = DIALECTS[language], _scanner(language).match
    tokens: list[Token] = []
    outer: list[tuple[int, list[Token]]] = []  # where each open bracket is, and what came before it
    position = line_resumes = 0
    for _ in range(limits.SCRIPT_STEPS):
        if position >= len(code) or (match := scan(code, position)) is None:
            break
        kind = match.lastgroup or "blank"
        text, position = match[kind], match.end()
        if kind == "name":
            if text not in _NOISE or (tokens and is_sign(tokens[-1], *dialect.members)):
                tokens.append(Token(Kind.TEXT if text[0].isdigit() else _NAME, text))
        elif kind == "plain":
            tokens.append(Token(_SIGN, text))
        elif kind == "sign":
            if text in _CLOSERS:
                outer.append((position - 1, tokens))
                tokens = []
            elif text == "\n":
                position = max(position, line_resumes)
                if dialect.lines_end_statements:
                    tokens.append(Token(_SIGN, text))
            elif outer and text == _CLOSERS[code[outer[-1][0]]]:
                tokens = _close(outer, tokens, code, position)
            elif (
                text == "/"
                and dialect.patterns
                and _expects_value(tokens)
                and (found := _PATTERN.match(code, position - 1))
            ):
                tokens.append(Token(Kind.PATTERN, ""))
                position = found.end()
            else:
                tokens.append(Token(_SIGN, text))
        elif kind == "quote":
            body, position = _delimited(code, position - 1)
            tokens.append(Token(dialect.quotes.get(text, Kind.TEXT), body))
        elif kind == "quote_like":
            token, position = _quote_like(code, text.lstrip("%"), position)
            tokens.append(token)
        elif kind == "heredoc":
            token, line_resumes = _heredoc(code, text, max(position, line_resumes))
            tokens.append(token)
    else:
        raise TooInvolved
    while outer:
        tokens = _close(outer, tokens, code, len(code))
    return tuple(tokens)


def _close(outer: list[tuple[int, list[Token]]], inner: list[Token], code: str, end: int) -> list[Token]:
    start, tokens = outer.pop()
    tokens.append(Token(Kind.GROUP, code[start], tuple(inner), (code, start, end)))
    return tokens


def _expects_value(tokens: list[Token]) -> bool:
    return (
        not tokens
        or tokens[-1].kind is Kind.SIGN
        or (tokens[-1].kind is Kind.NAME and tokens[-1].text in _BEFORE_PATTERN)
    )


def _delimited(code: str, start: int) -> tuple[str, int]:
    """The text between the delimiter at `start` and its partner, and where it ends."""
    opener = code[start : start + 1] or "'"
    closer, depth = _CLOSERS.get(opener, opener), 1
    for match in _delimiters(opener + closer).finditer(code, start + 1):
        depth += -1 if match.group() == closer else match.group() == opener
        if depth == 0:
            return code[start + 1 : match.start()], match.end()
    return code[start + 1 :], len(code)


@lru_cache(maxsize=64)
def _delimiters(pair: str) -> re.Pattern[str]:
    return re.compile(rf"\\.|[{re.escape(pair)}]", re.DOTALL)


def _quote_like(code: str, operator: str, start: int) -> tuple[Token, int]:
    body, end = _delimited(code, start)
    if operator not in ("s", "tr", "y"):
        return Token(_QUOTE_LIKE.get(operator, Kind.PATTERN), body), end
    replacement, end = _delimited(code, end if code[start] in _CLOSERS else end - 1)
    flags = re.compile(r"[a-z]*").match(code, end)
    is_code = flags is not None and operator == "s" and "e" in flags.group()
    token = Token(Kind.GROUP, "{", tokenize(replacement, "perl")) if is_code else Token(Kind.PATTERN, "")
    return token, flags.end() if flags else end


def _heredoc(code: str, opener: str, after: int) -> tuple[Token, int]:
    """The body starts on the next line. Also gives where the code goes on after it."""
    start = code.find("\n", after) + 1 or len(code)
    word = opener.strip("<~-'\"")
    end = re.compile(rf"^[ \t]*{word}\b", re.MULTILINE).search(code, start)
    body = code[start : end.start() if end else len(code)]
    return Token(Kind.TEXT if "'" in opener else Kind.TEMPLATE, body), end.end() if end else len(code)


def is_sign(token: Token, *signs: str) -> bool:
    return token.text in signs and token.kind is _SIGN


def split_at(tokens: Tokens, *signs: str) -> list[list[Token]]:
    """The parts between the signs, except empty ones."""
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.text in signs and token.kind is _SIGN:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]
