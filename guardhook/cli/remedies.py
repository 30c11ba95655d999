"""The config that would allow a held call, as one piece of TOML that fits the config as it is now."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import tomli

from guardhook.errors import ConfigError
from guardhook.policy.config import load_config
from guardhook.policy.layers import Key, Values, flatten
from guardhook.policy.lookup import action_of
from guardhook.policy.model import Policy
from guardhook.policy.typos import dotted
from guardhook.verdicts import Action, Finding


def suggested_config(findings: Iterable[Finding], config: Path, cwd: str) -> list[str]:
    """Under table headers, since a dotted key pasted at the end of a file would land in that file's last table."""
    try:
        loaded = load_config(config, cwd or None, {})
        policy, sources, projects = loaded.policy, loaded.sources, {file.path for file in loaded.projects}
    except ConfigError:
        policy, sources, projects = Policy(), {}, set()
    own_tables = {key[:-1] for key, source in sources.items() if source == str(config)}
    settings = _settings(findings, dict(flatten(msgspec.to_builtins(policy))))
    lines = []
    for parents in sorted({key[:-1] for key in settings}):
        # TOML refuses a table that is written twice, and a broken config holds every call.
        lines.append(f"[{dotted(parents)}]" + "  # you have this table: edit it there" * (parents in own_tables))
        for key, value in settings.items():
            if key[:-1] == parents:
                if sources.get(key) in projects:
                    lines.append(f"# Set in {sources[key]}, which wins: edit it there.")
                lines += [f"# {caveat}" for caveat in _caveats(key, value, policy)]
                lines.append(f"{dotted(key[-1:])} = {json.dumps(value)}")
    return lines


def _settings(findings: Iterable[Finding], present: Values) -> Values:
    """Empty unless every finding that holds the call has a remedy."""
    settings: Values = {}
    for finding in findings:
        if finding.action not in (Action.ASK, Action.DENY):
            continue
        try:
            wanted = list(flatten(tomli.loads(finding.remedy)))
        except tomli.TOMLDecodeError:  # masking or cutting can leave a line that is no longer TOML
            wanted = []
        if not wanted:
            return {}
        for key, value in wanted:
            if isinstance(value, list):
                # A remedy is the list as it was then, and one more item. The list may have been edited since.
                known = (present | settings).get(key, value)
                value = list(dict.fromkeys([*known, value[-1]]))
            settings[key] = value
    return settings


def _caveats(key: Key, value: Any, policy: Policy) -> Iterator[str]:
    """Where a line does more, or less, than let this one call through."""
    if key[0] == "rules":
        yield "For every call, not only this one." + ' With "ask", you decide each time.' * (
            action_of(policy, key[1]) is Action.DENY
        )
    elif key[:2] == ("session", "allow_egress"):
        yield "For every value of this type, and every place."
    elif key[0] == "tools" and key[2:] == ("contained",):
        yield "Only if you have confined this tool to your own hosts."
    elif key[0] == "tasks":
        yield "For new sessions: within one, a profile can only narrow."
    if isinstance(value, list) and any("[secret]" in item or "…" in item for item in value):
        yield "Write out the value that is masked or cut short here."
