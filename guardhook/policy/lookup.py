"""What a policy says about one rule or one tool."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from msgspec.structs import asdict

from guardhook.policy.model import Policy, TaskPolicy, ToolPolicy
from guardhook.policy.registry import all_rules
from guardhook.verdicts import Action

_UNDECLARED = ToolPolicy()


def action_of(policy: Policy, rule: str) -> Action:
    return policy.rules.get(rule) or all_rules()[rule].default


def active_tasks(policy: Policy) -> dict[str, TaskPolicy]:
    """The task profiles in force. A call must fit every one."""
    return {name: policy.tasks[name] for name in (policy.task, *policy.extra_tasks) if name}


def tool_policy(policy: Policy, tool: str) -> ToolPolicy:
    """Every `[tools]` table that matches, merged key by key. The most specific name wins."""
    if not policy.tools:
        return _UNDECLARED
    declared: dict[str, Any] = {}
    arguments: dict[str, tuple[str, ...]] = {}
    for pattern in sorted(_matching(policy.tools, tool), key=specificity):
        table = policy.tools[pattern]
        declared |= {key: value for key, value in asdict(table).items() if value is not None}
        arguments |= table.arguments
    declared["arguments"] = arguments
    return ToolPolicy(**declared)


def distrusts(policy: Policy, tool: str) -> bool | None:
    """Whether the config calls this tool's output untrusted; None if it is silent. A tie goes to distrust."""
    claims = [(pattern, True) for pattern in _matching(policy.session.untrusted_tools, tool)]
    claims += [(pattern, False) for pattern in _matching(policy.session.trusted_tools, tool)]
    for pattern in _matching(policy.tools, tool):
        if output := policy.tools[pattern].output:
            claims.append((pattern, output == "untrusted"))
    return max((specificity(pattern), untrusted) for pattern, untrusted in claims)[1] if claims else None


def is_glob(pattern: str) -> bool:
    return any(character in pattern for character in "*?[")


def specificity(pattern: str) -> tuple[bool, int]:
    """An exact name outranks any glob, and a glob outranks one that spells out less."""
    return not is_glob(pattern), len(pattern) - pattern.count("*")


def _matching(patterns: Iterable[str], name: str) -> list[str]:
    return [pattern for pattern in patterns if fnmatchcase(name, pattern)]
