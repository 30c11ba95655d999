"""Words a config mistake: the file, the key and the nearest valid spelling. Loaded only when there is one."""

import difflib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec import inspect

from guardhook.errors import ConfigError

_QUOTED_CHARACTERS = 60
_LISTED_CHOICES = 5


def dotted(key: Sequence[str]) -> str:
    """A key as TOML spells it. A project file is an outsider's text, so an odd name comes out escaped and short."""
    return ".".join(name if re.fullmatch(r"[\w-]{1,60}", name, re.ASCII) else _quoted(name) for name in key)


def unknown(source: str, key: Sequence[str], noun: str, written: str, valid: Iterable[str]) -> ConfigError:
    choices = list(valid)
    mistake = f"{source}: unknown {noun} {_quoted(written)}" + (f" in {dotted(key)}" if key else "")
    if not choices:
        return ConfigError(f"{mistake}. None is defined.")
    listed = f" The choices are {', '.join(map(_quoted, choices))}." if 1 < len(choices) <= _LISTED_CHOICES else ""
    return ConfigError(f"{mistake}. Did you mean {_quoted(_nearest(written, choices))}?{listed}")


def diagnose(source: str, table: dict[str, Any], shape: type, error: msgspec.ValidationError) -> ConfigError:
    """msgspec names neither the keys of a mapping nor what would be valid, so walk the table beside its type."""
    root = inspect.type_info(shape)
    return next(_mistakes(source, (), table, root, root), ConfigError(f"{source}: {error}."))


def _mistakes(
    source: str, key: tuple[str, ...], value: Any, shape: inspect.Type, root: inspect.Type
) -> Iterator[ConfigError]:
    if isinstance(shape, inspect.UnionType):
        options = [option for option in shape.types if not isinstance(option, inspect.NoneType)]
        if len(options) == 1:
            yield from _mistakes(source, key, value, options[0], root)
    elif isinstance(shape, inspect.StructType) and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in shape.fields}
        for name, inner in value.items():
            if name in fields:
                yield from _mistakes(source, (*key, name), inner, fields[name], root)
            else:
                yield _unknown_key(source, key, name, fields, root)
    elif isinstance(shape, inspect.DictType) and isinstance(value, dict):
        for name, inner in value.items():
            yield from _mistakes(source, key, name, shape.key_type, root)
            yield from _mistakes(source, (*key, name), inner, shape.value_type, root)
    elif isinstance(shape, inspect.VarTupleType) and isinstance(value, list):
        for item in value:
            yield from _mistakes(source, key, item, shape.item_type, root)
    elif isinstance(shape, inspect.LiteralType | inspect.EnumType):
        choices = shape.values if isinstance(shape, inspect.LiteralType) else [member.value for member in shape.cls]
        if value not in choices:
            yield unknown(source, key, "value", str(value), map(str, choices))
    elif wanted := _wanted_instead(value, shape):
        yield ConfigError(f"{source}: {dotted(key)} must be {wanted}.")


def _unknown_key(source: str, key: tuple[str, ...], name: str, valid: Iterable[str], root: inspect.Type) -> ConfigError:
    """A real key under the wrong heading, as `preset` is when added at the end of a file, is told where it belongs."""
    tables = {"at the top of the file, before any [table]": root}
    if isinstance(root, inspect.StructType):
        tables |= {f"under [{field.name}]": field.type for field in root.fields}
    for place, table in tables.items():
        if isinstance(table, inspect.StructType) and any(field.name == name for field in table.fields):
            return ConfigError(f"{source}: unknown key {dotted((*key, name))}. {name} belongs {place}.")
    choices = list(valid)
    nearest = dotted((*key, _nearest(name, choices)))
    return ConfigError(f"{source}: unknown key {dotted((*key, name))}. Did you mean {nearest}?")


def _wanted_instead(value: Any, shape: inspect.Type) -> str:
    match shape:
        case inspect.StructType() | inspect.DictType():
            return "a table"
        case inspect.VarTupleType():
            return "a list in square brackets"
        case inspect.BoolType() if not isinstance(value, bool):
            return "true or false, without quotes"
        case inspect.StrType() if not isinstance(value, str):
            return "text in quotes"
        case inspect.IntType(gt=0) if type(value) is not int or value <= 0:
            return "a whole number above 0"
        case inspect.FloatType(gt=0) if type(value) not in (int, float) or value <= 0:
            return "a number above 0"
    return ""


def _nearest(written: str, choices: list[str]) -> str:
    return difflib.get_close_matches(written[:_QUOTED_CHARACTERS].lower(), choices, n=1, cutoff=0)[0]


def _quoted(text: str) -> str:
    return json.dumps(text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "...")
