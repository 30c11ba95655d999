"""Reads Python through its syntax tree."""

import ast
import sys
import warnings

from guardhook.effects.model import UNKNOWN
from guardhook.effects.scripts.files import join_paths
from guardhook.effects.scripts.flow import Flow
from guardhook.effects.scripts.operations import fill
from guardhook.effects.scripts.values import Call, Value, concatenated, derived, either, literal, mapping, sequence

_UNKNOWN_LETTER = "\u01c2"  # the shell may leave UNKNOWN outside a string, where only a letter parses


def parse(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about escapes in the script's strings
            return ast.parse(code.replace(UNKNOWN, _UNKNOWN_LETTER))
    except (SyntaxError, ValueError, MemoryError):
        return None


def module_files(module: str) -> list[str]:
    stem = module.replace(".", "/")
    return [f"{stem}.py", f"{stem}/__init__.py"] if module and module not in sys.stdlib_module_names else []


class PythonReader:
    def __init__(self, flow: Flow, code: str) -> None:
        self.flow = flow
        self._lines = code.replace("\r\n", "\n").replace("\r", "\n").split("\n")

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.statement(statement)

    def statement(self, node: ast.stmt) -> None:
        flow = self.flow
        match node:
            case ast.Import(names):
                for alias in names:
                    own = flow.own_module(module_files(alias.name))
                    if own or alias.asname:
                        flow.variables[alias.asname or alias.name] = own or flow.library(alias.name)
            case ast.ImportFrom(module, names):
                for alias in names:
                    self._import(module or "", alias)
            case ast.Assign(targets, value):
                result = self.value(value)
                for target in targets:
                    self.bind(target, result)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.bind(target, self.value(value))
            case ast.AugAssign(target, operator, value):
                self.bind(target, self._operation(self.value(target), operator, self.value(value)))
            case ast.With(items, body) | ast.AsyncWith(items, body):
                for item in items:
                    result = self.value(item.context_expr)
                    if item.optional_vars:
                        self.bind(item.optional_vars, result)
                self.block(body)
            case ast.For(target, over, body, otherwise) | ast.AsyncFor(target, over, body, otherwise):
                flow.loop(self.value(over), lambda item: self.bind(target, item), lambda _: self.block(body))
                self.block(otherwise)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                flow.variables[node.name] = self._function(node, self._parameters(node.args))
            case ast.ClassDef():
                flow.variables[node.name] = self._class(node)
            case ast.Return(ast.expr() as value):
                flow.returned.append(self.value(value))
            case _:
                self._children(node)

    def bind(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.flow.variables[name] = value
            case ast.Tuple(parts) | ast.List(parts):
                items = value.items if value.items and len(value.items) == len(parts) else None
                for index, part in enumerate(parts):
                    self.bind(part, items[index] if items else derived([value]))
            case ast.Attribute(holder, key):
                self.flow.store(self.value(holder), key, value)
            case ast.Subscript(holder, key):
                self.flow.store(self.value(holder), self.value(key).text, value)

    def value(self, node: ast.expr) -> Value:
        return self.flow.trace.charge(self._value(node))

    def _value(self, node: ast.expr) -> Value:
        flow = self.flow
        match node:
            case ast.Constant(constant):
                return _constant(constant)
            case ast.Name(name):
                return flow.name(name)
            case ast.Attribute(holder, key):
                return flow.member(self.value(holder), key)
            case ast.Subscript(holder, key):
                return flow.index(self.value(holder), self.value(key))
            case ast.Call(callee, arguments, keywords):
                return flow.call(self.value(callee), self._spread(arguments), self._keywords(keywords))
            case ast.JoinedStr(parts):
                return concatenated(map(self.value, parts))
            case ast.FormattedValue(inner) | ast.Await(inner) | ast.Starred(inner):
                return self.value(inner)
            case ast.BinOp(left, operator, right):
                return self._operation(self.value(left), operator, self.value(right))
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                return sequence(self._spread(parts))
            case ast.Dict(keys, values):
                return mapping(self._fields([self.value(key).text if key else None for key in keys], values))
            case ast.IfExp(test, first, second):
                self.value(test)
                return either(self.value(first), self.value(second))
            case ast.BoolOp(_, [first, second]):
                return either(self.value(first), self.value(second))
            case ast.NamedExpr(target, inner):
                self.bind(target, result := self.value(inner))
                return result
            case ast.Lambda(parameters, body):
                return flow.function(self._parameters(parameters), lambda: self.value(body))
            case ast.ListComp(item, loops) | ast.SetComp(item, loops) | ast.GeneratorExp(item, loops):
                return self._comprehension([item], loops)
            case ast.DictComp(key, item, loops):
                return self._comprehension([key, item], loops)
            case ast.Compare():
                self._children(node)
                return Value()
        return derived(self._children(node))

    def _children(self, node: ast.AST) -> list[Value]:
        values = []
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                values.append(self.value(child))
            elif isinstance(child, ast.stmt):
                self.statement(child)
            else:
                self._children(child)
        return values

    def _import(self, module: str, alias: ast.alias) -> None:
        if own := self.flow.own_module(module_files(module)):
            self.flow.variables[alias.asname or alias.name] = self.flow.member(own, alias.name)
            return
        if alias.name != "*":
            self.flow.variables[alias.asname or alias.name] = self.flow.library(f"{module}.{alias.name}")
            return
        for row in self.flow.table.rows:
            for name in row.names:
                if name.rpartition(".")[0] == module:
                    self.flow.variables[name.rpartition(".")[2]] = self.flow.library(name)

    def _class(self, node: ast.ClassDef) -> Value:
        """All objects of a class are taken for one, which its methods share as `self`."""
        instance, methods = Value(), {}
        self.flow.variables["self"] = instance
        for child in node.body:
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
                methods[child.name] = self._method(child, instance)
            else:
                self.statement(child)
        instance.fields.update(methods)

        def construct(arguments: list[Value], options: dict[str, Value]) -> Value:
            if "__init__" in methods:
                self.flow.call(methods["__init__"], arguments, options)
            instance.data += derived([*arguments, *options.values()]).data
            return instance

        return Value(fields=methods, function=construct)

    def _method(self, node: ast.FunctionDef | ast.AsyncFunctionDef, instance: Value) -> Value:
        parameters = self._parameters(node.args)
        parameters.pop("self", None)
        return self._function(node, parameters | {"self": instance}, plain=False)

    def _function(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef, parameters: dict[str, Value | None], plain: bool = True
    ) -> Value:
        """What a method can reach through `self` does not show in its source."""

        def source() -> str:
            return "\n".join(self._lines[node.lineno - 1 : node.end_lineno])

        return self.flow.function(parameters, lambda: self.block(node.body), source if plain else None)

    def _parameters(self, node: ast.arguments) -> dict[str, Value | None]:
        names = [parameter.arg for parameter in (*node.posonlyargs, *node.args)]
        defaults = dict(zip(reversed(names), map(self.value, reversed(node.defaults)), strict=False))
        rest = [parameter.arg for parameter in (node.vararg, *node.kwonlyargs) if parameter]
        return {name: defaults.get(name) for name in names + rest}

    def _spread(self, nodes: list[ast.expr]) -> list[Value]:
        values = []
        for node in nodes:
            value = self.value(node)
            values += value.items if isinstance(node, ast.Starred) and value.items is not None else [value]
        return values

    def _keywords(self, keywords: list[ast.keyword]) -> dict[str, Value]:
        return self._fields([keyword.arg for keyword in keywords], [keyword.value for keyword in keywords])

    def _fields(self, keys: list[str | None], nodes: list[ast.expr]) -> dict[str, Value]:
        fields: dict[str, Value] = {}
        for key, value in zip(keys, map(self.value, nodes), strict=True):
            spread = value.fields if key is None else {}
            fields |= spread or {key if key and UNKNOWN not in key else f"{key or ''}{len(fields)}": value}
        return fields

    def _comprehension(self, parts: list[ast.expr], loops: list[ast.comprehension]) -> Value:
        results: list[Value] = []

        def read(item: Value) -> None:
            self.bind(loops[0].target, item)
            for loop in loops:
                if loop is not loops[0]:
                    self.bind(loop.target, self.flow.element(self.value(loop.iter)))
                for condition in loop.ifs:
                    self.value(condition)
            results.extend(map(self.value, parts))

        self.flow.loop(self.value(loops[0].iter), read)
        return results[0] if len(results) == 1 and not results[0].name else sequence(results)

    def _operation(self, left: Value, operator: ast.operator, right: Value) -> Value:
        if isinstance(operator, ast.Add):
            if left.items is not None or right.items is not None:
                return sequence((left.items or [left]) + (right.items or [right]))
            return concatenated((left, right))
        if isinstance(operator, ast.Div):
            return Value(join_paths([left, right]).data, "Path")
        if isinstance(operator, ast.Mod):
            return fill(self.flow.trace, Call("", None, [left, *(right.items or [right])], {}))
        return derived((left, right))


def _constant(constant: object) -> Value:
    if constant is None or isinstance(constant, bool):
        return Value(literal("").data, str(constant))
    if isinstance(constant, int) and constant.bit_length() > 64:
        return Value()
    text = constant.decode(errors="replace") if isinstance(constant, bytes) else str(constant)
    return literal(text.replace(_UNKNOWN_LETTER, UNKNOWN))
