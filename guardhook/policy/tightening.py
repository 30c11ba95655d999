"""What a layer that nobody vouched for may change. A key that is not handled here is refused."""

from collections.abc import Iterator
from typing import Any

from guardhook.policy.layers import Key, Layer
from guardhook.policy.lookup import action_of, is_glob, tool_policy
from guardhook.policy.model import Policy, ToolPolicy
from guardhook.verdicts import Action

# Each from the loosest value to the strictest.
_ORDERS: dict[Key, tuple[object, ...]] = {
    ("session", "trifecta_scope"): ("consequence", "all"),
    ("session", "after_injection_scope"): ("consequence", "all"),
    ("session", "trifecta_on_pii"): (False, True),
    ("session", "quarantine"): ("off", "hostile", "untrusted"),
    ("hook", "enforce"): (False, True),
    ("hook", "on_allow"): ("approve", "defer"),
    ("confidential", "session"): (False, True),
}
# None is where an undeclared tool stands. Only the strictest value is surely no looser than what would be inferred.
_TOOL_ORDERS: dict[str, tuple[object, ...]] = {
    "confidentiality": (None, "public", "private", "restricted"),
    "consequence": ("local", "outbound", None, "irreversible"),
    "accepts_untrusted": (None, True, False),
    "max_confidentiality": (None, "restricted", "private", "public"),
    "contained": (True, None, False),
}


def tightenings(base: Policy, layer: Layer) -> Iterator[tuple[Key, tuple[Key, Any] | None]]:
    """For each key of the layer, what to set on top of `base`, or None if it could loosen."""
    tasks = list(base.extra_tasks)
    for key, value in layer.values.items():
        match key:
            case ("task" | "extra_tasks",):
                tasks += [value] if isinstance(value, str) else value
                if key == ("task",) and not base.task:
                    tasks.pop()
                    yield key, (key, value)
                else:
                    yield key, (("extra_tasks",), list(dict.fromkeys(filter(None, tasks))))
            case ("session", "untrusted_tools") | ("confidential", "paths"):
                yield key, (key, list(dict.fromkeys([*_current(base, key), *value])))
            case _:
                yield key, (key, value) if _no_looser(base, key, value) else None


def _no_looser(base: Policy, key: Key, value: Any) -> bool:
    match key:
        case ("rules", rule):
            return Action(value).strictness >= action_of(base, rule).strictness
        case ("tasks", name, *_):
            return name not in base.tasks
        case _ if value == {}:
            return True
        case ("tools", name, "arguments", argument):
            lists = [table.arguments[argument] for table in _overridden(base, name) if argument in table.arguments]
            return all(set(value) <= set(allowed) for allowed in lists)
        case ("tools", _, "output"):
            return bool(value == "untrusted")
        case ("tools", name, field):
            rank = _TOOL_ORDERS[field].index
            return all(rank(value) >= rank(getattr(table, field)) for table in _overridden(base, name))
        case ("session", "ttl_seconds"):
            return bool(value >= base.session.ttl_seconds)  # a session that is pruned forgets its exposure
        case _ if key in _ORDERS:
            return _ORDERS[key].index(value) >= _ORDERS[key].index(_current(base, key))
    return False


def _overridden(base: Policy, name: str) -> list[ToolPolicy]:
    """The declarations that a new `[tools]` table could take the place of. A glob may overlap any of them."""
    return [ToolPolicy(), *base.tools.values()] if is_glob(name) else [tool_policy(base, name)]


def _current(policy: Policy, key: Key) -> Any:
    section, name = key
    return getattr(getattr(policy, section), name)
