"""`guardhook config`: the policy in force, the layer behind each value, and what is assumed of a tool."""

import json
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import click
import msgspec
from rich.console import Console

from guardhook.cli.options import config_option, json_option, preset_option, print_json
from guardhook.cli.registered import state_folder
from guardhook.cli.terminal import console, plain, print_row
from guardhook.policy.config import Config, load_config
from guardhook.policy.layers import Key, flatten
from guardhook.policy.locations import PROJECT_FILE, default_config
from guardhook.policy.lookup import active_tasks, distrusts, tool_policy
from guardhook.policy.model import Policy
from guardhook.policy.typos import dotted

_SOURCE_COLUMN = 48
_READS = "reads local files; its result is the workspace's, or an outsider's from a download or a dependency"
_WRITES = "writes a local file; it is judged by its path and its text"
_RUNS = "runs a command, judged by what it would do; its result is an outsider's if it shows a download"
_BUILT_IN = {
    **dict.fromkeys(("shell", "powershell"), _RUNS),
    **dict.fromkeys(("read", "grep", "list"), _READS),
    **dict.fromkeys(("write", "edit", "edits", "cell"), _WRITES),
    "fetch": "fetches an address, outbound; its result is an outsider's",
    "search": "sends a query to the agent's search service, outbound; its result is an outsider's",
    "delegate": "hands work to an agent, whose calls are judged in this session; its report vouches for nothing",
    "question": "asks you; the answer can ask for an action, and vouches for no place",
    "output": "shows a background task's output, which is an outsider's if such a task brought any in",
    "inert": "changes only the agent's own state, local",
}


@click.command()
@click.argument("tool", required=False)
@config_option
@preset_option
@click.option("--state-dir", "state", type=click.Path(path_type=Path), metavar="DIR", help="Where sessions are stored.")
@json_option
def command(tool: str | None, config: Path | None, preset: str | None, state: Path | None, as_json: bool) -> None:
    """Show the policy in force here, or what is assumed of a tool.

    Each value is shown with the layer that set it. TOOL is a name such as Bash or mcp__mail__send_email.
    """
    loaded = load_config(config, os.getcwd(), os.environ, preset)
    if tool:
        _show_tool(loaded, tool, as_json)
    elif as_json:
        for key, value in _values(loaded.policy):
            print_json({"key": dotted(key), "value": value, "layer": loaded.sources.get(key, "default")})
        for source, key in loaded.refused:
            print_json({"key": dotted(key), "layer": source, "ignored": True})
    else:
        _show_policy(loaded, config or default_config(), state_folder(loaded.policy, state))


def toml_line(key: Key, value: Any) -> str:
    return f"{dotted(key)} = {_toml(msgspec.to_builtins(value))}"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(toml_line((name,), inner) for name, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def _values(policy: Policy) -> Iterator[tuple[Key, Any]]:
    return ((key, value) for key, value in flatten(msgspec.to_builtins(policy)) if value not in (None, {}))


def _show_policy(loaded: Config, config: Path, state: Path) -> None:
    out = console()
    names = {str(config): "user"}
    _comment(out, f"user: {config}{'' if config.exists() else ' (not created yet)'}")
    for number, file in enumerate(loaded.projects, 1):
        names[file.path] = "project" if len(loaded.projects) == 1 else f"project {number}"
        _comment(out, f"{names[file.path]}: {file.path} ({'trusted' if file.trusted else 'can only tighten'})")
    _comment(out, f"state: {state}")
    out.print()
    for key, value in _values(loaded.policy):
        source = loaded.sources.get(key, "default")
        line = plain(toml_line(key, value).ljust(_SOURCE_COLUMN), "" if key in loaded.sources else "quiet")
        out.print(line, plain(f"# {names.get(source, source)}", "quiet"), soft_wrap=True)
    if loaded.refused:
        out.print()
        _comment(
            out, f"Ignored, since they could loosen. Read the {PROJECT_FILE}, then run `guardhook trust`.", "warning"
        )
        for source, key in loaded.refused:
            _comment(out, f"  {dotted(key)} ({names.get(source, source)})", "warning")


def _comment(out: Console, text: str, style: str = "quiet") -> None:
    out.print(plain(f"# {text}", style), soft_wrap=True)


def _assumed(tool: str) -> str:
    from guardhook.agents.tools import UNKNOWN, built_in_tools
    from guardhook.effects.tools import describe_tool

    kind = built_in_tools().get(tool, UNKNOWN).kind
    return describe_tool(tool) if kind == "service" else _BUILT_IN[kind]


def _show_tool(loaded: Config, tool: str, as_json: bool) -> None:
    policy = loaded.policy
    facts: dict[Key, Any] = dict(flatten(msgspec.to_builtins(tool_policy(policy, tool))))
    facts["output",] = {True: "untrusted", False: "trusted", None: None}[distrusts(policy, tool)]
    egress = policy.session.allow_egress
    facts["allow_egress",] = [kind for pattern in egress if fnmatchcase(tool, pattern) for kind in egress[pattern]]
    for name, task in active_tasks(policy).items():
        facts["tasks", name, "allowed"] = any(fnmatchcase(tool, pattern) for pattern in task.tools)
    declared = {key: value for key, value in facts.items() if value not in (None, {}, [])}
    if as_json:
        by_key = {dotted(key): value for key, value in declared.items()}
        print_json({"tool": tool, "assumed": _assumed(tool), "declared": by_key})
        return
    out = console()
    print_row(out, plain(tool, "heading"))
    out.print(plain(f"Assumed: {_assumed(tool)}"))
    out.print(
        "The config says, over that:"
        if declared
        else f"The config says nothing of it. To change that, add a table: [{dotted(('tools', tool))}]"
    )
    for key, value in declared.items():
        out.print(plain("  " + toml_line(key, value)), soft_wrap=True)
