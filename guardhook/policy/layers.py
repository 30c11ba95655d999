"""Reads one config file into a checked layer."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import tomli

from guardhook import limits
from guardhook.errors import ConfigError
from guardhook.policy.locations import presets_folder
from guardhook.policy.lookup import specificity
from guardhook.policy.model import Policy
from guardhook.policy.registry import all_rules

if TYPE_CHECKING:
    from guardhook.effects.programs.rows import Case

Key = tuple[str, ...]
Values = dict[Key, Any]
_Shape = TypeVar("_Shape")


class Layer(msgspec.Struct, frozen=True):
    source: str  # a file's path, "preset NAME" or a variable's name
    values: Values


def read_file(path: str | Path) -> bytes | None:
    """A config file's bytes, or None if there is no such file."""
    try:
        status = os.stat(path)
        # A repository can put a pipe, or a link to an endless device, under the project file's name.
        if not stat.S_ISREG(status.st_mode) or status.st_size > limits.FILE_BYTES:
            raise ConfigError(f"{path} is not an ordinary file of at most {limits.FILE_BYTES} bytes. Replace it.")
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from error


def parse_layer(source: str, content: bytes) -> Layer:
    try:
        table = tomli.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ConfigError(f"{source} is not UTF-8 text. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        fix = "Move that table's keys under its first heading" if " twice" in str(error) else "Correct that line"
        raise ConfigError(f"{source} is not valid TOML: {error}. {fix}.") from error
    return checked_layer(source, table)


@cache
def preset_layer(name: str) -> Layer:
    return parse_layer(f"preset {name}", (presets_folder() / f"{name}.toml").read_bytes())


def checked_layer(source: str, table: dict[str, Any]) -> Layer:
    if isinstance(table.get("rules"), dict):
        table = table | {"rules": _by_rule_id(source, table["rules"])}
    policy = _converted(source, table, Policy)
    if policy.session.allow_egress:
        _check_data_types(source, policy)
    if policy.programs:
        from guardhook.effects.programs import Program

        rows = _converted(source, {"programs": table["programs"]}, dict[str, tuple[Program, ...]])
        table = table | rows
        _check_hazards(source, rows["programs"])
    return Layer(source, dict(flatten(table)))


def policy_of(values: Values) -> Policy:
    """The policy that the values of checked layers spell."""
    table: dict[str, Any] = {}
    for (*parents, name), value in values.items():
        inner = table
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner.setdefault(name, {} if value == {} else value)
    return msgspec.convert(table, Policy)


def flatten(table: Mapping[str, Any], parents: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Each value under its whole key. An empty table is a value: `[tasks.any]` defines a profile."""
    for name, value in table.items():
        if isinstance(value, dict) and value:
            yield from flatten(value, (*parents, name))
        else:
            yield (*parents, name), value


def _by_rule_id(source: str, rules: dict[str, Any]) -> dict[str, Any]:
    """TOML reads an unquoted `persist.git` as a table, so keys are joined again before globs are expanded."""
    written = {".".join(key): action for key, action in flatten(rules)}
    actions: dict[str, Any] = {}
    for pattern in sorted(written, key=specificity):
        matching = [rule for rule in all_rules() if fnmatchcase(rule, pattern)]
        if not matching:
            families = {rule.split(".")[0] + ".*" for rule in all_rules() if "." in rule}
            raise unknown_name(source, ("rules",), "rule", pattern, [*all_rules(), *sorted(families)])
        actions |= dict.fromkeys(matching, written[pattern])
    return actions


def _converted(source: str, table: dict[str, Any], shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        from guardhook.policy.typos import diagnose

        raise diagnose(source, table, shape, error) from error


def _check_data_types(source: str, policy: Policy) -> None:
    from guardhook.content.secrets import data_types

    for tool, kinds in policy.session.allow_egress.items():
        for kind in kinds:
            if kind not in data_types():
                raise unknown_name(source, ("session", "allow_egress", tool), "data type", kind, data_types())


def _check_hazards(source: str, cases: Iterable["Case"]) -> None:
    for case in cases:
        if case.hazard and case.hazard not in all_rules():
            raise unknown_name(source, ("programs", "hazard"), "rule", case.hazard, all_rules())
        _check_hazards(source, case.cases)


def unknown_name(source: str, key: Key, noun: str, written: str, valid: Iterable[str]) -> ConfigError:
    from guardhook.policy.typos import unknown

    return unknown(source, key, noun, written, valid)
