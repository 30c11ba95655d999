"""The list of rules, from rules.toml."""

from functools import cache
from pathlib import Path

import msgspec
import tomli

from guardhook.verdicts import Action


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    default: Action
    fires: str
    unless_asked: bool = False


@cache
def all_rules() -> dict[str, Rule]:
    return msgspec.convert(tomli.loads(Path(__file__).with_name("rules.toml").read_text("utf-8")), dict[str, Rule])
