"""Typed access to an agent's JSON. A message names the field and never shows its value."""

from typing import Any

from guardhook.agents import Payload
from guardhook.errors import UnreadableEvent


def text_at(payload: Payload, key: str, default: str | None = None) -> str:
    """The string under `key`, which is required unless there is a default."""
    value = payload.get(key)
    if isinstance(value, str):
        return value
    if value is None and default is not None:
        return default
    raise _unreadable(key, value, "a string")


def name_at(payload: Payload, key: str) -> str:
    """A string that identifies something, so that it cannot be empty."""
    if name := text_at(payload, key):
        return name
    raise UnreadableEvent(f"the event's `{key}` is empty")


def object_at(payload: Payload, key: str) -> Payload:
    value = payload.get(key)
    if isinstance(value, dict):
        return value
    raise _unreadable(key, value, "an object")


def list_at(payload: Payload, key: str, of: type) -> list[Any]:
    value = payload.get(key)
    if isinstance(value, list) and all(isinstance(item, of) for item in value):
        return value
    raise _unreadable(key, value, "a list of strings" if of is str else "a list of objects")


def _unreadable(key: str, value: object, wanted: str) -> UnreadableEvent:
    return UnreadableEvent(f"the event has no `{key}`" if value is None else f"the event's `{key}` is not {wanted}")
