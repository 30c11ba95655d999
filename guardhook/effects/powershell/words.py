"""Cuts PowerShell into words and signs. A word is a run of pieces with no space between them."""

import re

from guardhook import limits
from guardhook.effects.scripts.tokens import Kind, Token
from guardhook.effects.scripts.trace import TooInvolved

VARIABLE = r"\$(?:\{[^}]{0,200}\}|\w+(?::\w+)?)"
_PIECE = re.compile(
    r"(?P<space>[^\S\n]+|`\r?\n|<#.*?(?:#>|\Z)|(?<![^\s;(){}])#[^\n]*|[\d*]>&\d)"
    r"|@'\r?\n(?P<here_text>.*?)(?:\n'@|\Z)|@\"\r?\n(?P<here_template>.*?)(?:\n\"@|\Z)"
    r"|'(?P<text>(?:[^']|'')*)'?|\"(?P<template>(?:[^\"`]|`.|\"\")*)\"?"
    r"|(?P<open>[$@]?\(|@?\{|\[)|(?P<close>[)}\]])"
    r"|(?P<sign>&&|\|\||[\d*]?>>?|[;|,&\n]|\+?=)"
    rf"|(?P<name>{VARIABLE}|(?:[^\s'\"`$(){{}}\[\];|,&>=]|`.|(?<=\S)=(?![\s$@'\"(\[]))+|.)",
    re.DOTALL,
)
_STRINGS = {"here_text": Kind.TEXT, "text": Kind.TEXT, "here_template": Kind.TEMPLATE, "template": Kind.TEMPLATE}
_TYPOGRAPHIC = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")  # PowerShell takes them as plain


class _Level:
    def __init__(self, bracket: str = "") -> None:
        self.bracket = bracket
        self.tokens: list[Token] = []
        self.pieces: list[Token] = []

    def end_word(self) -> None:
        if self.pieces:
            self.tokens.append(Token(Kind.WORDS, "", tuple(self.pieces)))
            self.pieces = []


def split_words(code: str) -> tuple[Token, ...]:
    levels = [_Level()]
    for count, match in enumerate(_PIECE.finditer(code.translate(_TYPOGRAPHIC))):
        if count > limits.SCRIPT_STEPS:
            raise TooInvolved
        group, level = match.lastgroup or "", levels[-1]
        text = match[group]
        if group in _STRINGS:
            level.pieces.append(Token(_STRINGS[group], text.replace("''", "'") if group == "text" else text))
        elif group == "name":
            level.pieces.append(Token(Kind.NAME, text.replace("`", "")))
        elif group == "open":
            levels.append(_Level(text))
        elif group == "close" and len(levels) > 1:
            _close(levels)
        else:
            level.end_word()
            continues = text == "\n" and level.tokens and level.tokens[-1].text in ("|", ",", "=")
            if group == "sign" and not continues:
                level.tokens.append(Token(Kind.SIGN, text))
    while len(levels) > 1:
        _close(levels)
    levels[0].end_word()
    return tuple(levels[0].tokens)


def _close(levels: list[_Level]) -> None:
    level = levels.pop()
    level.end_word()
    levels[-1].pieces.append(Token(Kind.GROUP, level.bracket, tuple(level.tokens)))


def bare(word: Token) -> str:
    """The start of a word in lower case, if that is neither quoted nor bracketed."""
    return word.inner[0].text.lower() if word.inner and word.inner[0].kind is Kind.NAME else ""
