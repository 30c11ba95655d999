"""Questions about a row of tokens."""

import re

from guardhook.effects.scripts.tokens import Kind, Token, Tokens, is_sign, split_at

CONTROL = {"if", "unless", "while", "until", "else", "elsif", "do", "then", "and", "or", "not", "try", "begin", "end"}
CONTROL |= {"catch", "finally", "rescue", "ensure", "switch", "case", "when", "throw", "typeof", "in", "of"}
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)", re.DOTALL)
_END = Token(Kind.SIGN, "")


def token_at(tokens: Tokens, index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else _END


def is_control(token: Token) -> bool:
    return token.kind is Kind.NAME and token.text in CONTROL


def opens(token: Token, bracket: str) -> bool:
    return token.kind is Kind.GROUP and token.text == bracket


def ends_a_head(tokens: Tokens) -> bool:
    """Whether the closing braces are the body of an `if`, a loop or a function, after which a statement may start."""
    before = token_at(tokens, len(tokens) - 2)
    return opens(before, "(") or is_control(before) or tokens[0].text in ("sub", "function", "class")


def is_record(tokens: Tokens) -> bool:
    parts = parts_of(tokens, ",")
    return not any(is_sign(token, ";") for token in tokens) and all(
        is_sign(token_at(part, 1), ":", "=>")
        or is_sign(part[0], "...", ":")
        or (len(part) == 1 and part[0].kind is Kind.NAME)
        for part in parts
    )


def parts_of(tokens: Tokens, separator: str) -> list[list[Token]]:
    return split_at([token for token in tokens if token.text != "\n" or token.kind is not Kind.SIGN], separator)


def unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        escape = match[1]
        return chr(int(escape[1:], 16)) if len(escape) > 1 else {"n": "\n", "t": "\t"}.get(escape, escape)

    return _ESCAPE.sub(character, text)


def source_of(tokens: Tokens) -> str:
    return " ".join([token.source() for token in tokens])
