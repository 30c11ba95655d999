"""The signing keys in the private folder beside the user's config."""

from collections.abc import Mapping
from pathlib import Path

import click

from guardhook.errors import GuardError
from guardhook.policy.locations import keys_folder
from guardhook.session.signing import SigningKey, same_key


def public_keys(config: Path | None) -> dict[str, str]:
    return {file.stem: file.read_text("utf-8-sig").strip() for file in sorted(keys_folder(config).glob("*.pub"))}


def open_key(name_or_path: str, config: Path | None, signers: Mapping[str, str]) -> tuple[str, SigningKey]:
    """The key, and the name that it signs under: the one that a config or this folder knows it by."""
    path = keys_folder(config) / name_or_path
    if not path.is_file():
        path = Path(name_or_path).expanduser()
    if not path.is_file():
        raise GuardError(f"there is no key named {name_or_path!r}. `guardhook keys new NAME` makes one.")
    key = SigningKey.load(path, lambda: click.prompt(f"Passphrase for {path.name}", hide_input=True, err=True))
    names = [name for name, public in (signers or public_keys(config)).items() if same_key(public, key.public)]
    if not names:
        line = f'"{path.name}" = "{key.public}"'
        raise GuardError(f"this key is not a known signer's. To list it, add under [decisions.signers]:\n{line}")
    return path.name if path.name in names else names[0], key
