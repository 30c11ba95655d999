"""Reads JavaScript, Ruby, Perl and PHP coarsely: assignments, calls, members, strings and functions.

Anything else is stepped over, with the calls inside it still read, so there is no such thing as a syntax error.
"""

import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from guardhook.effects.model import UNKNOWN
from guardhook.effects.scripts import files, processes
from guardhook.effects.scripts.flow import Flow
from guardhook.effects.scripts.shapes import (
    CONTROL,
    ends_a_head,
    is_control,
    is_record,
    opens,
    parts_of,
    source_of,
    token_at,
    unescaped,
)
from guardhook.effects.scripts.tokens import DIALECTS, Kind, Token, Tokens, is_sign, tokenize
from guardhook.effects.scripts.values import Call, Value, concatenated, derived, either, literal, mapping, sequence

_KEYWORDS = CONTROL | {"return", "for", "function"}
_ASSIGNMENTS = {"=", "+=", ".=", "||=", "??="}
_ALTERNATIVES = {"||", "??", ":"}
_COMPARISONS = {"==", "===", "!=", "!==", "=~", "!~", "<=", ">="}
_TOKENS_A_STEP = 2


class TokenReader:
    def __init__(self, flow: Flow, language: str) -> None:
        self.flow = flow
        self.language = language
        self.dialect = DIALECTS[language]
        self.last = Value()  # what a Ruby block's parameters are given

    def read(self, code: str) -> Value:
        return self.block(tokenize(code, self.language))

    def block(self, tokens: Tokens, yields: bool = True) -> Value:
        result, statements = Value(), list(self._statements(tokens))
        for statement in statements:
            if (yields and statement is statements[-1]) or not self._is_idle_call(statement):
                result = self.statement(statement)
        return result

    def _is_idle_call(self, tokens: Tokens) -> bool:
        """Such as `test("...", () => {...})`, whose value is not used."""
        if self.language != "javascript" or tokens[0].text in _KEYWORDS or not opens(token_at(tokens, 1), "("):
            return False
        return opens(tokens[-1], "(") and self.flow.is_idle(source_of(tokens))

    def _statements(self, tokens: Tokens) -> Iterator[list[Token]]:
        current: list[Token] = []
        for index, token in enumerate(tokens):
            if token.text not in ("\n", ";", "{"):
                current.append(token)
                continue
            following = token_at(tokens, index + 1)
            if is_sign(token, "\n"):
                continues = is_sign(following, *self.dialect.members, "?", ":", "+", "||", "&&") or is_sign(
                    following, "\n"
                )
                ends = (
                    bool(current) and not continues and (current[-1].kind is not Kind.SIGN or is_sign(current[-1], "|"))
                )
            elif not (ends := is_sign(token, ";")):
                current.append(token)
                ends = opens(token, "{") and following.kind is Kind.NAME and ends_a_head(current)
            if ends and current:
                yield current
                current = []
        if current:
            yield current

    def statement(self, tokens: Tokens) -> Value:
        word = tokens[0].text if tokens[0].kind is Kind.NAME else ""
        if word == "import" and self.language == "javascript" and not opens(token_at(tokens, 1), "("):
            self._import(tokens[1:])
        elif word in ("for", "foreach") and any(opens(token, "(") for token in tokens[1:3]):
            self._loop(tokens[1:])
        elif word == "return":
            self.flow.returned.append(self.expression(tokens[1:]))
        elif word not in ("use", "package", "interface"):
            return self._listed(tokens) if self.language == "javascript" else self.expression(tokens)
        return Value()

    def _listed(self, tokens: Tokens) -> Value:
        return [Value(), *map(self.expression, parts_of(tokens, ","))][-1]

    def _import(self, tokens: Tokens) -> None:
        module = self.flow.call(self.flow.library("require"), [literal(token_at(tokens, len(tokens) - 1).text)])
        for token in tokens[:-2]:
            self._bind([token], module)

    def _loop(self, tokens: Tokens) -> None:
        """`for (x of xs)`, `foreach ($xs as $x)` and `for my $x (@xs)`."""
        start = 0 if opens(tokens[0], "(") else 1
        head = list(tokens[start].inner)
        cut = next(
            (i for i, token in enumerate(head) if token.kind is Kind.NAME and token.text in ("of", "in", "as")), -1
        )
        target, over = (head[:cut], head[cut + 1 :]) if cut > 0 else (list(tokens[:start]), head)
        if cut > 0 and head[cut].text == "as":
            target, over = over[-1:], target
        body = tokens[start + 1 :]
        target = target or [Token(Kind.NAME, "$_")]
        self.flow.loop(self._parenthesised(over), lambda item: self._bind(target, item), lambda _: self._body(body))

    def _body(self, tokens: Tokens) -> Value:
        if len(tokens) == 1 and opens(tokens[0], "{"):
            return self.block(tokens[0].inner, yields=self.language != "javascript")
        return self.block(tokens)

    def expression(self, tokens: Tokens) -> Value:
        self.flow.trace.spend(len(tokens) / _TOKENS_A_STEP)
        bare = self.dialect.bare_calls
        for index, token in enumerate(tokens):
            if token.text == "=>" and token.kind is Kind.SIGN and self.language == "javascript":
                head = next((each for each in tokens[:index] if opens(each, "(")), token_at(tokens, index - 1))
                return self._function(head.inner if head.kind is Kind.GROUP else [head], tokens[index + 1 :])
            if token.text in _ASSIGNMENTS and token.kind is Kind.SIGN and index:
                return self._assignment(tokens[:index], token.text, tokens[index + 1 :])
            if bare and token.kind is Kind.NAME and self._takes_bare_arguments(token.text, token_at(tokens, index + 1)):
                break
        return self.flow.trace.charge(self._operations(tokens))

    def _assignment(self, left: Tokens, sign: str, right: Tokens) -> Value:
        starts = [index for index, token in enumerate(left) if token.kind is Kind.NAME and token.text in CONTROL]
        start = starts[-1] + 1 if starts else 0
        start += opens(token_at(left, start), "(") and start + 1 < len(left)
        bars = [index for index, token in enumerate(left) if is_sign(token, "|")]
        start = max(start, bars[-1] + 1 if bars else 0)
        self._operations(left[:start])
        target, value = left[start:], self.expression(right)
        if sign != "=":
            before = self._operations(target)
            value = concatenated((before, value)) if sign in ("+=", ".=") else either(before, value)
        self._bind(target, value)
        return value

    def _bind(self, target: Tokens, value: Value) -> None:
        target = next(iter(parts_of(target, ":")), [])  # without its type
        if not target:
            return
        last = target[-1]
        if len(target) > 2 and is_sign(target[-2], *self.dialect.members) and last.kind is Kind.NAME:
            self.flow.store(self._operations(target[:-2]), last.text, value)
        elif len(target) > 1 and last.kind is Kind.GROUP:
            self.flow.store(self._operations(target[:-1]), self._key(last).text, value)
        elif opens(last, "{"):
            for part in parts_of(last.inner, ","):
                self._bind(part[-1:], self.flow.member(value, part[0].text))
        elif last.kind is Kind.GROUP or any(is_sign(token, ",") for token in target):
            for index, part in enumerate(parts_of(last.inner if last.kind is Kind.GROUP else target, ",")):
                self._bind(part[-1:], self.flow.index(value, literal(str(index))) if value.items else value)
        elif last.kind is Kind.NAME:
            self.flow.variables[self._variable(last.text)] = value

    def _variable(self, name: str) -> str:
        """Perl spells one variable `%h`, `@h` and `$h`."""
        return "$" + name[1:] if self.language == "perl" and name[0] in "@%" else name

    def _function(self, parameters: Tokens, body: Tokens) -> Value:
        parts = parts_of(parameters, ",")
        names = [next((token.text for token in part if token.text.startswith("$")), part[0].text) for part in parts]

        source = partial(source_of, body) if self.language == "javascript" else None

        def read_body() -> Value:
            for name, part in zip(names, parts, strict=True):
                if part[0].kind is Kind.GROUP:
                    self._bind(part[:1], self.flow.name(name))
            return self._body(body)

        return self.flow.function(dict.fromkeys(names), read_body, source)

    def _operations(self, tokens: Tokens) -> Value:
        """Operands from left to right, with no regard for precedence."""
        result: Value | None = None
        alternative: Value | None = None
        sign, index = "", 0
        while index < len(tokens):
            token = tokens[index]
            if is_sign(token, "|") and (index == 0 or tokens[index - 1].text == "do"):
                index = self._block_parameters(tokens, index + 1)
                result = None
            elif token.kind is Kind.NAME and token.text in CONTROL:
                alternative, result, index = result or alternative, None, index + 1
            elif token.kind is Kind.SIGN and not self._starts_operand(tokens, index, result is None):
                sign, index = token.text, index + 1
                if sign == "?":
                    result = None
                elif sign in _ALTERNATIVES and result is not None:
                    alternative, result = either(alternative, result) if alternative else result, None
            else:
                operand, index = self._chain(tokens, index)
                self.last = operand
                result = operand if result is None else self.flow.trace.charge(self._combine(result, sign, operand))
                sign = ""
        return either(alternative, result) if alternative and result else result or alternative or Value()

    def _starts_operand(self, tokens: Tokens, index: int, expected: bool) -> bool:
        """Ruby's `:symbol` and Perl's `<HANDLE>`."""
        starts = {"ruby": ":", "perl": "<"}.get(self.language)
        return (
            expected
            and tokens[index].text == starts
            and (starts == "<" or token_at(tokens, index + 1).kind is Kind.NAME)
        )

    def _combine(self, left: Value, sign: str, right: Value) -> Value:
        if sign == self.dialect.concatenation:
            return concatenated((left, right))
        if sign == "<<":
            self.flow.call(self.flow.member(left, "<<"), [right])
            return left
        return Value() if sign in _COMPARISONS else derived((left, right))

    def _block_parameters(self, tokens: Tokens, index: int) -> int:
        while index < len(tokens) and not is_sign(tokens[index], "|"):
            self._bind([tokens[index]], self.flow.element(self.last))
            index += 1
        return index + 1

    def _chain(self, tokens: Tokens, index: int) -> tuple[Value, int]:
        """An operand with its members, indexes and calls."""
        flow, bare = self.flow, self.dialect.bare_calls
        value, index = self._primary(tokens, index)
        named = (last := token_at(tokens, index - 1)).kind is Kind.NAME and last.text not in flow.variables
        while True:
            token, following = token_at(tokens, index), token_at(tokens, index + 1)
            is_member = is_sign(token, *self.dialect.members) and following.kind in (Kind.NAME, Kind.GROUP)
            if opens(token, "("):
                value = self._call(value, token.inner)
            elif named and self._takes_bare_arguments(value.name, token):
                end = next((i for i in range(index, len(tokens)) if is_control(tokens[i])), len(tokens))
                return self._call(value, tokens[index:end]), end
            elif named and bare and self._is_called_bare(value, following if is_member else None):
                value, index = flow.call(value, []), index - 1
            elif is_member and following.kind is Kind.NAME:
                value, index, named = flow.member(value, following.text), index + 2, True
                continue
            elif opens(token, "[") or (opens(token, "{") and self.language == "perl" and tokens[index - 1].text != "("):
                value = flow.index(value, self._key(token))
            elif opens(token, "{") and self.language == "ruby":
                self.last = value
                value = derived((value, self.block(token.inner)))
            elif token.kind is Kind.TEMPLATE and self.language == "javascript":
                value = flow.call(value, [self._template(token.text)])
            elif not is_member:
                return value, index
            index, named = index + 1, False

    def _is_called_bare(self, value: Value, member: Token | None) -> bool:
        """`Dir.home` and `Client->new` are calls; `File` in `File.read` is not."""
        if value.name.endswith(".new"):
            return True
        row = self.flow.table.find(value.name)
        return (
            row is not None
            and not row.attribute
            and (member is None or not value.name.rpartition(".")[2][:1].isupper())
        )

    def _takes_bare_arguments(self, name: str, following: Token) -> bool:
        if not self.dialect.bare_calls or name[:1] in ("", "$", "@", "%") or name in CONTROL or is_control(following):
            return False
        return following.kind not in (Kind.SIGN, Kind.GROUP) or (
            self.language == "perl" and is_sign(following, "<", "\\")
        )

    def _call(self, callee: Value, tokens: Tokens) -> Value:
        if self.language == "perl" and callee.name in ("open", "socket", "opendir"):
            return self._perl_handle(callee, parts_of(tokens, ","))
        if self.language == "perl" and callee.name in ("print", "printf", "say") and len(tokens) > 1:
            handle = self.flow.variables.get(tokens[0].text)
            if handle and tokens[0].kind is Kind.NAME and (handle.path or handle.connected):
                return self.flow.call(callee, [handle, self._parenthesised(tokens[1:])])
        return self.flow.call(callee, *self._arguments(tokens))

    def _perl_handle(self, callee: Value, parts: list[list[Token]]) -> Value:
        """`open(HANDLE, "<mode", path)` fills its first argument, and the mode may be glued to the path."""
        given = [self.expression(part) for part in parts[1:]]
        whole = concatenated(given)
        spelled = whole.text.strip()
        target = spelled.lstrip("+<>|-").rstrip("|").strip()
        if len(given) > 1:
            target = " ".join(each.text for each in given[1:])
        rest = Value(replace(whole.data, text=target))
        if callee.name != "open":
            handle = Value()
        elif spelled.startswith((">&", "<&")):
            handle = processes.hand_over(self.flow.trace, Call("", None, [self.flow.name(spelled[2:]), whole], {}))
        elif spelled.startswith(("|", "-|")) or spelled.endswith("|"):
            handle = processes.shell(self.flow.trace, Call("", None, [rest], {}))
        else:
            mode = "a" if spelled.startswith(">>") else "w" if spelled.startswith((">", "+")) else "r"
            handle = files.open_file(self.flow.trace, Call("", None, [rest, literal(mode)], {}))
        if parts:
            self._bind(parts[0][-1:], handle)
        return Value()

    def _arguments(self, tokens: Tokens) -> tuple[list[Value], dict[str, Value]]:
        arguments = []
        options: dict[str, Value] = {}
        for part in parts_of(tokens, ","):
            part = part[1:] if is_sign(part[0], ":") and is_sign(token_at(part, 2), "=>") else part
            by_name = is_sign(token_at(part, 1), ":") or (
                is_sign(token_at(part, 1), "=>") and self.language != "javascript"
            )
            if by_name or (self.language == "python" and is_sign(token_at(part, 1), "=")):
                key = part[0].text if part[0].kind is not Kind.GROUP else f"{UNKNOWN}{len(options)}"
                options[key] = self.expression(part[2:])
            else:
                arguments.append(self.expression(part))
        return arguments, options

    def _primary(self, tokens: Tokens, index: int) -> tuple[Value, int]:
        token = tokens[index]
        if token.kind is Kind.NAME and token.text in ("function", "sub", "def"):
            return self._definition(tokens, index + 1)
        if is_sign(token, ":"):
            return literal(tokens[index + 1].text), index + 2
        if is_sign(token, "<"):
            handle = token_at(tokens, index + 1)
            return (
                (self.flow.name(handle.text), index + 3)
                if handle.kind is Kind.NAME
                else (self.flow.name("STDIN"), index + 2)
            )
        return self.flow.trace.charge(self._token(token)), index + 1

    def _definition(self, tokens: Tokens, index: int) -> tuple[Value, int]:
        self.flow.trace.spend((len(tokens) - index) / _TOKENS_A_STEP)
        end = next((i for i in range(index, len(tokens)) if opens(tokens[i], "{")), None)
        if end is None or tokens[index - 1].text == "def":  # Ruby's body follows as ordinary statements
            return Value(), min(index + 2, len(tokens))
        parameters = next((token.inner for token in tokens[index:end] if opens(token, "(")), ())
        function = self._function(parameters, tokens[end : end + 1])
        self._bind(tokens[index : index + 1] if tokens[index].kind is Kind.NAME else [], function)
        return function, end + 1

    def _token(self, token: Token) -> Value:
        match token.kind:
            case Kind.NAME:
                return self.flow.name(self._variable(token.text))
            case Kind.TEXT:
                return literal(unescaped(token.text))
            case Kind.TEMPLATE:
                return self._template(token.text)
            case Kind.COMMAND:
                return processes.shell(self.flow.trace, Call("", None, [self._template(token.text)], {}))
            case Kind.WORDS:
                return sequence([literal(word) for word in token.text.split()])
            case Kind.GROUP:
                return self._group(token)
        return Value()

    def _group(self, token: Token) -> Value:
        if token.text == "(":
            return self._parenthesised(token.inner)
        if token.text == "{" and not is_record(token.inner):
            return self.block(token.inner)
        arguments, options = self._arguments(token.inner)
        if token.text == "[" and not options:
            return sequence(arguments)
        shorthand = [part[-1].text for part in parts_of(token.inner, ",") if not is_sign(token_at(part, 1), ":", "=>")]
        for key, value in zip(shorthand, arguments, strict=False):
            options |= value.fields if value.fields and key not in ("headers", "body", "data") else {key: value}
        return mapping(options)

    def _parenthesised(self, tokens: Tokens) -> Value:
        if self.language == "javascript" or any(is_sign(token, ";") for token in tokens):
            return self.block([token for token in tokens if not is_sign(token, "\n")])
        arguments, options = self._arguments(tokens)
        return mapping(options) if options else arguments[0] if len(arguments) == 1 else sequence(arguments)

    def _key(self, group: Token) -> Value:
        bareword = group.text == "{" and len(group.inner) == 1 and group.inner[0].text[:1] != "$"
        return literal(group.inner[0].text) if bareword else self.block(group.inner)

    def _template(self, text: str) -> Value:
        parts, position = [], 0
        for match in re.finditer(rf"\\.|{self.dialect.embedded}", text):
            if match.lastindex:
                parts += [literal(unescaped(text[position : match.start()])), self.read(match[match.lastindex])]
                position = match.end()
        return concatenated([*parts, literal(unescaped(text[position:]))])
