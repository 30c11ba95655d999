"""Codex runs a hook only once a person has approved it, and `codex exec` skips the others with no warning."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from guardhook.agents.registrations import Registered
from guardhook.agents.settings import Settings


def approval_of(file: Path, found: Registered) -> tuple[str, str]:
    """The key under `hooks.state` in Codex's config.toml, and the `trusted_hash` that approves this entry."""
    event = re.sub(r"(?<!^)(?=[A-Z])", "_", found.event).lower()
    identity = {"event_name": event, "hooks": [{"async": False, **found.entry}]}
    spelled = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    group, place = found.position
    return f"{file}:{event}:{group}:{place}", "sha256:" + hashlib.sha256(spelled.encode(errors="replace")).hexdigest()


def is_approved(config: Settings, file: Path, found: Registered) -> bool:
    key, digest = approval_of(file, found)
    state: Any = config
    for name in ("hooks", "state", key):
        state = state.get(name) if isinstance(state, dict) else None
    return isinstance(state, dict) and state.get("trusted_hash") == digest and state.get("enabled") is not False
