"""What can still be told of an event that is too large, too deep or cut short: whose it is, and of what kind."""

import json
import re
from typing import Any

from guardhook.agents import Payload

END_BYTES = 64 * 1024

_STRING = r'"(?:[^"\\]|\\.)*"'
_NEXT_KEY = re.compile(rf"\s*[{{,]\s*({_STRING})\s*:\s*")
# Matched against the reversed text, so that only the members which close the outermost object are found.
_REVERSED_MEMBER = re.compile(r'\s*(?:"([^"\\]*)"|[\w.+-]+)\s*:\s*"(\w+)"\s*,')


def outline_of(data: bytes) -> Payload:
    """The top-level members at either end. Every bulky value is empty, in the type that the adapters expect."""
    members = _trailing(data[-END_BYTES:].decode("utf-8", "replace"))
    members |= _leading(data[:END_BYTES].decode("utf-8-sig", "replace"))
    if "hook_event_name" not in members:  # Copilot's own dialect, where the fields tell the kind
        return members
    # Under its own name, a tool would be refused for lacking its arguments.
    return members | {"tool_name": "unread", "tool_input": {}, "tool_response": "", "error": "", "prompt": ""}


def _leading(text: str) -> dict[str, Any]:
    members: dict[str, Any] = {}
    decoder, position = json.JSONDecoder(), 0
    while key := _NEXT_KEY.match(text, position):
        try:
            members[json.loads(key[1])], position = decoder.raw_decode(text, key.end())
        except (ValueError, RecursionError):
            break
    return members


def _trailing(text: str) -> dict[str, Any]:
    members: dict[str, Any] = {}
    backwards, position = text.rstrip()[::-1], 1
    while backwards.startswith("}") and (member := _REVERSED_MEMBER.match(backwards, position)):
        if member[1] is not None:
            members[member[2][::-1]] = member[1][::-1]
        position = member.end()
    return members
