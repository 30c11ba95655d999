"""`guardhook keys`."""

import re
import sys
from pathlib import Path

import click

from guardhook.cli.keyring import public_keys
from guardhook.cli.options import config_option, json_option, print_json, state_dir_option
from guardhook.content.masking import one_line
from guardhook.errors import GuardError
from guardhook.policy.locations import default_config, keys_folder
from guardhook.session.signing import SigningKey


@click.group()
def command() -> None:
    """Make and list the keys that sign decisions."""


@command.command()
@click.argument("name")
@click.option(
    "--passphrase/--no-passphrase",
    default=None,
    help="Whether to ask for a passphrase. The default is to ask on a terminal.",
)
@config_option
@state_dir_option
def new(name: str, passphrase: bool | None, config: Path | None, state_dir: Path | None) -> None:
    """Make an Ed25519 key, in OpenSSH format, for the signer NAME."""
    if not re.fullmatch(r"\w[\w.@-]{0,63}", name, re.ASCII) or name.lower().endswith(".pub"):
        raise click.BadParameter("use up to 64 letters, digits and . _ @ -, not ending in .pub.", param_hint="NAME")
    path = keys_folder(config) / name
    if path.exists():
        raise GuardError(f"{path} already exists, and a key is never replaced. Choose another name.")
    phrase = ""
    if passphrase or (passphrase is None and sys.stdin.isatty()):
        phrase = click.prompt(
            "Passphrase (empty for none)", "", hide_input=True, confirmation_prompt=True, show_default=False, err=True
        )
    key = SigningKey.generate()
    key.save(path, phrase)
    click.echo(f"Made {path}{'' if phrase else ', with no passphrase'}.")
    click.echo(f"Sign with it: guardhook approve HOLD --sign {name}\n")
    click.echo(f"To make only signed decisions count, add to {config or default_config()}:\n")
    click.echo(f'[decisions.signers]\n"{name}" = "{key.public}"')


@command.command("list")
@json_option
@config_option
@state_dir_option
def list_keys(as_json: bool, config: Path | None, state_dir: Path | None) -> None:
    """List the public keys."""
    keys = public_keys(config)
    for name, public in keys.items():
        if as_json:
            print_json({"name": name, "key": public})
        else:
            click.echo(one_line(public, 200))
    if not keys:
        click.echo(f"No keys in {keys_folder(config)}. `guardhook keys new NAME` makes one.", err=True)
