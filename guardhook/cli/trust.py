"""`guardhook trust`: let a project's config file loosen the policy, for exactly its present content."""

import os
from pathlib import Path

import click

from guardhook.cli.config import toml_line
from guardhook.cli.options import config_option, state_dir_option
from guardhook.cli.terminal import console, plain
from guardhook.errors import GuardError
from guardhook.policy.config import load_config
from guardhook.policy.layers import parse_layer
from guardhook.policy.locations import PROJECT_FILE, default_config
from guardhook.policy.projects import project_files, set_pin


@click.command()
@click.argument("project", type=click.Path(exists=True, path_type=Path), default=".")
@click.option("--revoke", is_flag=True, help="Stop trusting the file.")
@config_option
@state_dir_option
def command(project: Path, revoke: bool, config: Path | None, state_dir: Path | None) -> None:
    """Let a project's .guardhook.toml loosen the policy.

    PROJECT is the file, or a folder at or below it. Any later change to the file ends the trust.
    """
    folder = os.path.abspath(project if project.is_dir() else project.parent)
    load_config(config, None, {})  # a mistyped --config must not get pins of its own
    config = config or default_config()
    files = project_files(config, folder, {})
    if not files:
        raise GuardError(f"there is no {PROJECT_FILE} in {folder} or above it.")
    file, out = files[-1], console()
    if revoke:
        set_pin(config, file.path, None)
        out.print(plain(f"{file.path} is not trusted now: it can only tighten the policy."), soft_wrap=True)
        return
    values = parse_layer(file.path, file.content).values
    set_pin(config, file.path, file.content)
    out.print(plain(f"Trusted {file.path}, which sets:", "heading"), soft_wrap=True)
    for key, value in values.items():
        out.print(plain("  " + toml_line(key, value), limit=100_000), soft_wrap=True)
    out.print("Any change to the file ends the trust, and so does `guardhook trust --revoke`.")
