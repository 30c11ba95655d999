"""A project file that nobody has trusted never loosens the policy."""

import random

import pytest

from guardhook.policy.config import load_policy
from guardhook.policy.lookup import action_of, active_tasks, distrusts, tool_policy
from guardhook.policy.registry import all_rules

TOOLS = ["Read", "mcp__a__send", "mcp__a__list", "mcp__b__send"]
NAMES = [*TOOLS, "*", "mcp__*", "mcp__a__*", "*send"]
LEVELS = ['"public"', '"private"', '"restricted"']
FLAGS = ["true", "false"]
LISTS = ["[]", '["a"]', '["b"]', '["a", "b"]', '["*"]']
TOOL_KEYS = {
    "output": ['"trusted"', '"untrusted"'],
    "confidentiality": LEVELS,
    "max_confidentiality": LEVELS,
    "consequence": ['"local"', '"outbound"', '"irreversible"'],
    "accepts_untrusted": FLAGS,
    "contained": FLAGS,
    "arguments.to": LISTS,
}
CHOICES = {
    "preset": ['"observe"', '"balanced"', '"strict"', '"airgap"'],
    "task": ['""', '"one"', '"two"'],
    "extra_tasks": ["[]", '["one"]', '["two"]'],
    "tasks.one.arguments.Read.file_path": LISTS,
    "session.store": ['"file"', '"memory"'],
    "session.dir": ['"/a"', '"/b"'],
    "session.ttl_seconds": ["1", "100", "99999999"],
    "session.untrusted_tools": ["[]", *(f'["{name}"]' for name in NAMES)],
    "session.trusted_tools": ["[]", *(f'["{name}"]' for name in NAMES)],
    "session.trifecta_scope": ['"all"', '"consequence"'],
    "session.after_injection_scope": ['"all"', '"consequence"'],
    "session.trifecta_on_pii": FLAGS,
    "session.allow_egress.Read": ['["iban"]', '["email"]'],
    "session.quarantine": ['"off"', '"hostile"', '"untrusted"'],
    "hook.enforce": FLAGS,
    "hook.worker": FLAGS,
    "hook.on_allow": ['"approve"', '"defer"'],
    "places.trusted": LISTS,
    "confidential.paths": LISTS,
    "confidential.session": FLAGS,
    "intent.command": LISTS,
    "intent.timeout_seconds": ["0.001", "15"],
    "decisions.signers.kim": ['"one key"', '"another"'],
    "programs": ['[{ names = ["curl"] }]', '[{ names = ["rm"] }]'],
    **{
        f'rules."{key}"': ['"allow"', '"log"', '"ask"', '"deny"']
        for key in ("*", "persist.*", "persist.git", "trifecta")
    },
    **{f'tools."{name}".{key}': values for name in NAMES for key, values in TOOL_KEYS.items()},
}


def random_config(rng):
    lines = [f"{key} = {rng.choice(values)}" for key, values in CHOICES.items() if rng.random() < 0.3]
    lines += [f"tasks.{name}.tools = {rng.choice(LISTS)}" for name in ("one", "two")]
    rng.shuffle(lines)
    return "\n".join(lines)


def strictness(policy):
    """Numbers and sets that may only grow."""
    session = policy.session
    yield from (action_of(policy, rule).strictness for rule in all_rules())
    yield from (session.ttl_seconds, session.trifecta_on_pii, policy.hook.enforce, policy.confidential.session)
    yield from (
        session.trifecta_scope == "all",
        session.after_injection_scope == "all",
        policy.hook.on_allow == "defer",
    )
    yield ("off", "hostile", "untrusted").index(session.quarantine)
    yield set(policy.confidential.paths)
    yield {repr(task) for task in active_tasks(policy).values()}
    for tool in TOOLS:
        declared = tool_policy(policy, tool)
        yield (False, None, True).index(distrusts(policy, tool))
        yield {"private": 1, "restricted": 2}.get(declared.confidentiality, 0)
        yield {"private": 1, "public": 2}.get(declared.max_confidentiality, 0)
        yield from (declared.accepts_untrusted is False, not declared.contained)
        yield ("local", "outbound", None, "irreversible").index(declared.consequence)
        allowed = declared.arguments.get("to", ["*"])
        yield set() if "*" in allowed else {"a", "b", "c"} - set(allowed)


def fixed(policy):
    session = policy.session
    return (
        session.dir,
        session.store,
        session.allow_egress,
        policy.places,
        policy.intent,
        policy.decisions,
        policy.programs,
    )


def test_random_pairs(tmp_path):
    rng, config = random.Random(6), tmp_path / "config.toml"
    for _ in range(200):
        config.write_text(random_config(rng))
        (tmp_path / ".guardhook.toml").write_text(project := random_config(rng))
        before, after = load_policy(config, None, {}), load_policy(config, str(tmp_path), {})
        assert fixed(after) == fixed(before), project
        assert all(new >= old for new, old in zip(strictness(after), strictness(before), strict=True)), project


@pytest.mark.parametrize(
    ("tighter", "looser"),
    [
        ('preset = "strict"', 'preset = "observe"'),
        ('rules."persist.*" = "deny"', 'rules."persist.*" = "log"'),
        ("session.ttl_seconds = 99999999", "session.ttl_seconds = 1"),
        ('session.untrusted_tools = ["Read"]', 'session.trusted_tools = ["WebFetch"]'),
        ('tools.a.consequence = "irreversible"', 'tools.a.consequence = "outbound"'),
        ('tools."a*".arguments.to = ["x"]', 'tools."a*".contained = true'),
        ('task = "t"\ntasks.t.tools = ["Read"]', 'intent.command = ["./check"]'),
    ],
)
def test_what_tightens_takes_effect(tmp_path, tighter, looser):
    (config := tmp_path / "config.toml").touch()
    for text, changes in ((tighter, True), (looser, False)):
        (tmp_path / ".guardhook.toml").write_text(text)
        assert (load_policy(config, str(tmp_path), {}) != load_policy(config, None, {})) is changes
