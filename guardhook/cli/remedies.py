"""The config that would allow a held call, as one piece of TOML."""

import json
from collections.abc import Iterable
from typing import Any

import tomli

from guardhook.policy.layers import Key, flatten
from guardhook.policy.typos import dotted
from guardhook.verdicts import Action, Finding


def remedy_tables(findings: Iterable[Finding]) -> dict[Key, dict[str, Any]]:
    """Empty unless every finding that holds the call has a remedy. Two that extend one list are merged."""
    tables: dict[Key, dict[str, Any]] = {}
    for finding in findings:
        if finding.action not in (Action.ASK, Action.DENY):
            continue
        try:
            settings = list(flatten(tomli.loads(finding.remedy)))
        except tomli.TOMLDecodeError:  # masking or cutting can leave a line that is no longer TOML
            settings = []
        if not settings:
            return {}
        for key, value in settings:
            table = tables.setdefault(key[:-1], {})
            known = table.get(key[-1], [])
            table[key[-1]] = known + [item for item in value if item not in known] if isinstance(value, list) else value
    return tables


def toml_lines(tables: dict[Key, dict[str, Any]]) -> list[str]:
    """Under table headers, since a dotted key pasted at the end of a file would land in that file's last table."""
    lines = []
    for parents in sorted(tables):
        lines += [f"[{dotted(parents)}]"] * bool(parents)
        reach = "  # for every call, not only this one" * (parents == ("rules",))
        lines += [f"{dotted([name])} = {json.dumps(value)}{reach}" for name, value in tables[parents].items()]
    return lines
