"""Reads PowerShell's statements, pipelines and expressions."""

import re

from guardhook.effects.powershell.commands import run_command
from guardhook.effects.powershell.words import VARIABLE, bare, split_words
from guardhook.effects.scripts import files, processes
from guardhook.effects.scripts.flow import Flow
from guardhook.effects.scripts.operations import fill, join
from guardhook.effects.scripts.tokens import Kind, Token, Tokens, is_sign, split_at
from guardhook.effects.scripts.values import Call, Value, concatenated, derived, literal, mapping, sequence

_KEYWORDS = {"if", "elseif", "else", "while", "do", "for", "switch", "try", "catch", "finally", "param", "trap"}
_MEMBERS = re.compile(r"(?:\.|::)\w+(?:\.\w+)*")
_EMBEDDED = re.compile(rf"`(.)|\$\(((?:[^()]|\([^()]{{0,500}}\)){{0,1000}})\)|({VARIABLE})", re.DOTALL)
_UNDER_HOME = {
    "$home": "",
    "$env:homepath": "",
    "$env:appdata": "/AppData/Roaming",
    "$env:localappdata": "/AppData/Local",
    "$profile": "/Documents/PowerShell/Microsoft.PowerShell_profile.ps1",
}
_FIXED = {"$env:systemroot": "C:/Windows", "$env:windir": "C:/Windows", "$env:systemdrive": "C:", "$null": ""}


class PowerShellReader:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow

    def read(self, code: str) -> None:
        self.flow.trace.printed.append(self.block(split_words(code)).data)

    def block(self, tokens: Tokens) -> Value:
        """What its statements put out."""
        values = [value for part in split_at(tokens, ";", "\n", "&&", "||") if (value := self.statement(part))]
        return values[0] if len(values) == 1 else sequence(values)

    def statement(self, words: Tokens) -> Value | None:
        first = bare(words[0])
        if len(words) > 2 and is_sign(words[1], "=", "+="):
            value = self.statement(words[2:]) or Value()
            self._assign(words[0], concatenated((self.word(words[0]), value)) if words[1].text == "+=" else value)
            return None
        if first == "return":
            return self.statement(words[1:]) if words[1:] else None
        if first not in (*_KEYWORDS, "foreach", "function"):
            return self.pipeline(words)
        groups = [piece for word in words for piece in word.inner if piece.kind is Kind.GROUP]
        if first == "function" and len(words) > 1 and groups:
            self.flow.variables[bare(words[1])] = self._script_block(groups[-1].inner, groups[0].inner)
            return None
        outputs: list[Value] = []
        if first == "foreach" and len(groups) > 1 and len(head := groups[0].inner) > 2:

            def read_body(item: Value) -> None:
                self._assign(head[0], item)
                outputs.append(self.block(groups[1].inner))

            self.flow.loop(self.block(head[2:]), read_body)
        else:
            values = [(group.text, self.block(group.inner)) for group in groups]
            outputs = [value for bracket, value in values if bracket == "{"]
        return derived(outputs)

    def _assign(self, target: Token, value: Value) -> None:
        pieces = [piece for at, piece in enumerate(target.inner) if at or piece.kind is not Kind.GROUP]  # `[type]$x`
        if len(pieces) == 1:
            self.flow.variables[pieces[0].text.lower()] = value
        elif pieces:
            last = pieces[-1]
            key = self.block(last.inner).text if last.kind is Kind.GROUP else last.text.rpartition(".")[2]
            self.flow.store(self._pieces(pieces[:-1]), key, value)

    def pipeline(self, words: Tokens) -> Value | None:
        piped: Value | None = None
        for stage in split_at(words, "|"):
            cut = next((at for at, word in enumerate(stage) if word.text.endswith(">")), len(stage))
            piped = self._stage(stage[:cut], piped)
            for sign, target in zip(stage[cut::2], stage[cut + 1 :: 2], strict=False):
                if bare(target) not in ("$null", "nul"):
                    write = files.append if sign.text.endswith(">>") else files.write
                    write(self.flow.trace, Call("", None, [self.word(target), piped], {}))
                piped = piped if sign.text.startswith("2") else literal("")
        return piped

    def _stage(self, words: Tokens, piped: Value | None) -> Value:
        if len(words) > 1 and (is_sign(words[0], "&") or bare(words[0]) == "."):
            words = words[1:]
        elif not words or not bare(words[0]) or bare(words[0])[0] in "$-!0123456789":
            return self.expression(words)
        if bare(words[0]) == "new-object" and len(words) > 1 and len(words[1].inner) == 2:  # `Type(arguments)`
            words = [words[0], *(Token(Kind.WORDS, "", (piece,)) for piece in words[1].inner)]
        given = [self._argument(parts) for parts in _comma_runs(words[1:])]
        return self.flow.trace.charge(run_command(self.flow, self.word(words[0]), given, piped))

    def _argument(self, words: Tokens) -> Value:
        if bare(words[0]).startswith("@"):  # splatting
            return Value(name="@", fields=self._variable("$" + bare(words[0])[1:]).fields)
        return self.word(words[0]) if len(words) == 1 else sequence([self.word(word) for word in words])

    def expression(self, words: Tokens) -> Value:
        result, operator = None, ""
        for run in _comma_runs(words):
            if bare(run[0]).startswith("-") or (bare(run[0]) == "+" and len(run[0].inner) == 1):
                operator = bare(run[0])
                continue
            value = self._argument(run)
            if result is None:
                result = value
            elif operator == "-f":
                result = fill(self.flow.trace, Call("", None, [result, *(value.items or [value])], {}))
            elif operator == "-join":
                result = join(self.flow.trace, Call("", None, [result, value], {}))
            else:
                result = concatenated((result, value)) if operator in ("+", "") else derived((result, value))
            self.flow.trace.charge(result)
            operator = ""
        return result or Value()

    def word(self, word: Token) -> Value:
        return self._pieces(word.inner) if word.inner else literal(word.text)

    def _pieces(self, pieces: Tokens) -> Value:
        flow, value, is_object = self.flow, None, False
        for at, piece in enumerate(pieces):
            is_group = piece.kind is Kind.GROUP
            if value is not None and is_object and piece.kind is Kind.NAME and _MEMBERS.fullmatch(piece.text):
                for key in piece.text.lower().lstrip(".:").split("."):
                    value = flow.member(value, key)
            elif value is not None and is_object and is_group and piece.text == "(":
                value = flow.call(value, [self.block(part) for part in split_at(piece.inner, ",")])
            elif value is not None and is_object and is_group and piece.text == "[":
                value = flow.index(value, self.block(piece.inner))
            elif value is None and is_group and piece.text == "[":
                if pieces[at + 1 :] and pieces[at + 1].text.startswith("::") and piece.inner:  # and not a cast
                    value, is_object = flow.library(bare(piece.inner[0]).removeprefix("system.")), True
            elif value is not None and piece.text == "+":
                is_object = False
            else:
                part = self._piece(piece)
                is_object = value is None and (piece.kind is not Kind.NAME or piece.text.startswith("$"))
                value = flow.trace.charge(part if value is None else concatenated((value, part)))
        return value or literal("")

    def _piece(self, piece: Token) -> Value:
        if piece.kind is Kind.TEMPLATE:
            return self._template(piece.text)
        if piece.kind is not Kind.GROUP:
            is_variable = piece.kind is Kind.NAME and piece.text.startswith("$")
            return self._variable(piece.text) if is_variable else literal(piece.text)
        if piece.text == "{":
            return self._script_block(piece.inner, ())
        if piece.text == "@{":
            entries = split_at(piece.inner, ";", "\n")
            return mapping({self.word(entry[0]).text: self.block(entry[2:]) for entry in entries})
        return self.block(piece.inner)

    def _script_block(self, body: Tokens, signature: Tokens) -> Value:
        declared = next((word.inner[-1].inner for word in body[:3] if bare(word) == "param"), signature)
        names = [word.inner[-1].text.lower() for word in declared if word.inner and declared is not body]
        parameters = [name for name in names if name.startswith("$")] or ["$_"]
        return self.flow.function(dict.fromkeys(parameters), lambda: self.block(body))

    def _variable(self, spelled: str) -> Value:
        spelled = spelled.replace("{", "").replace("}", "")
        name, trace = spelled.lower(), self.flow.trace
        if name in self.flow.variables:
            return self.flow.variables[name]
        if name in _UNDER_HOME:
            return literal(trace.surroundings.home + _UNDER_HOME[name])
        if name.startswith("$env:") and name not in _FIXED:
            return processes.variable_named(trace, spelled[5:])
        known = _FIXED | {"$pwd": trace.cwd, "$true": "true", "$false": "false"}
        return literal(known[name]) if name in known else Value()

    def _template(self, text: str) -> Value:
        parts, position = [], 0
        for match in _EMBEDDED.finditer(text):
            parts.append(literal(text[position : match.start()]))
            if match[1]:
                parts.append(literal("\n" if match[1] == "n" else match[1]))
            else:
                parts.append(self._variable(match[3]) if match[3] else self.block(split_words(match[2])))
            position = match.end()
        return concatenated([*parts, literal(text[position:])])


def _comma_runs(words: Tokens) -> list[list[Token]]:
    """Words that commas join into one list stay together."""
    runs: list[list[Token]] = []
    for at, word in enumerate(words):
        if is_sign(word, ","):
            continue
        if runs and is_sign(words[at - 1], ","):
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs
