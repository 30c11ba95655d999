"""Reads and writes an agent's settings file, leaving it as its owner keeps it."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import tomli

from guardhook.errors import GuardError

Settings = dict[str, Any]


class SettingsError(GuardError):
    """A settings file cannot be understood or written, so it is left alone."""


def read_settings(path: Path) -> Settings:
    """A missing or empty file has no settings."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        settings = (tomli if path.suffix == ".toml" else json).loads(text) if text.strip() else {}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomli.TOMLDecodeError as error:
        raise SettingsError(f"{path}: not valid TOML ({error}). Fix it.") from error
    except json.JSONDecodeError as error:
        place = f"{path}, line {error.lineno}, column {error.colno}"
        raise SettingsError(
            f"{place}: not valid JSON ({error.msg}). Fix it: JSON has no comments or trailing commas."
        ) from error
    if not isinstance(settings, dict):
        raise SettingsError(f"{path} does not hold a JSON object. Fix it, or move it away.")
    return settings


def write_settings(path: Path, settings: Settings) -> Path | None:
    """Replaces the file in one step, through any link. Returns the copy of what was there."""
    try:
        return _replace(path, settings)
    except OSError as error:
        way = "Make it writable, or edit it by hand after the snippets in guardhook's hooks/ folder."
        raise SettingsError(f"{path} cannot be written: {error.strerror}. {way}") from error


def _replace(path: Path, settings: Settings) -> Path | None:
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    before = target.read_bytes() if target.exists() else b""
    indent = re.search(rb"\n([ \t]+)\S", before)
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        newline = "\r\n" if b"\r\n" in before else "\n"
        with open(descriptor, "w", encoding="utf-8", errors="backslashreplace", newline=newline) as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        backup = None
        if target.exists():
            shutil.copymode(target, draft)
            backup = Path(shutil.copy2(target, _unused(path)))
        os.replace(draft, target)
    except OSError:
        os.unlink(draft)
        raise
    return backup


def _unused(path: Path) -> Path:
    """A name for the backup, since an earlier one may be the only copy of the file as its owner wrote it."""
    backup, number = path.with_name(f"{path.name}.bak"), 1
    while os.path.lexists(backup):
        number += 1
        backup = path.with_name(f"{path.name}.{number}.bak")
    return backup
