"""A tool's response: the text that the model reads in it, and the same shape around other text."""

import json
import re
from typing import Any

from guardhook.agents.tools import UNKNOWN, built_in_tools
from guardhook.events import Call, Question
from guardhook.patterns import lazy_pattern

_BLOCK_TYPES = ("text", "input_text", "resource", "image", "input_image", "audio", "document")
_BLOCK_FIELDS = {"type", "text", "resource", "data", "source", "image_url", "detail", "mimeType"}
_BLOCK_FIELDS |= {"annotations", "_meta", "cache_control", "citations", "text_elements"}
_ENCODED = lazy_pattern(r"[A-Za-z0-9+/=]{1024,}")
_MEDIA_FIELDS = ("base64", "blob", "image_data", "inlineData")
_MCP_RESULT = {"content", "structuredContent", "isError", "_meta"}
_NUMBERED_LINE = lazy_pattern(r"^ {0,8}\d{1,9}[→\t](.*)", re.MULTILINE)


def text_of(call: Call, response: object) -> str:
    if isinstance(call.request, Question):
        return _answer(call, response)
    if isinstance(response, dict):
        if response.get("isImage") is True and call.tool in built_in_tools():
            return ""
        if (paths := _read_paths(call)) is not None and not _is_unknown_shape(call, response):
            return "\n".join(filter(None, (plain_text(_field(response, path)) for path in paths)))
    text = plain_text(response)
    if call.tool == "Read" and _NUMBERED_LINE.match(text):
        # Transcripts can hold the model's view of a file: numbered lines, then the client's own reminders.
        return "\n".join(_NUMBERED_LINE.findall(text))
    return text


def plain_text(value: object) -> str:
    """Strings as they are, content blocks by their text, and anything else as JSON without its media."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and all(isinstance(item, str) or _is_block(item) for item in value):
        return "\n".join(filter(None, map(_block_text, value)))
    if isinstance(value, dict) and isinstance(value.get("content"), list) and value.keys() <= _MCP_RESULT:
        structured = value.get("structuredContent")
        return "\n".join(filter(None, (plain_text(value["content"]), _as_json(structured) if structured else "")))
    return _as_json(value)


def can_rewrite(call: Call, response: object) -> bool:
    """Claude Code ignores a replacement for a built-in tool's result unless it has that tool's shape."""
    return call.tool.startswith("mcp__") or (isinstance(response, dict) and bool(_present(call, response)))


def rewritten(call: Call, response: Any, text: str, *, keep: bool) -> object:
    """`response` with `text` in place of what the model would read, or before it if `keep`."""
    if call.tool.startswith("mcp__"):
        if isinstance(response, list) and all(isinstance(block, dict) and "type" in block for block in response):
            return [{"type": "text", "text": text}, *(response if keep else ())]
        return f"{text}\n{plain_text(response)}" if keep else text
    first, *others = _present(call, response)
    response = _with_field(response, first, _led_by(text, _field(response, first), keep))
    for path in () if keep else others:
        response = _with_field(response, path, type(_field(response, path))())
    return response


def _answer(call: Call, response: object) -> str:
    """Only what the person chose or approved, since the options that they passed over are the agent's words."""
    if not isinstance(response, dict):
        return plain_text(response)
    if isinstance(answers := response.get("answers"), dict):
        return "\n".join(f"{question} {plain_text(answer)}" for question, answer in answers.items())
    if response.get("isAgent") or call.tool == "AskUserQuestion":
        return ""
    return plain_text(response.get("plan") or call.arguments.get("plan"))


def _read_paths(call: Call) -> tuple[str, ...] | None:
    return built_in_tools().get(call.tool, UNKNOWN).reads


def _present(call: Call, response: dict[str, Any]) -> list[str]:
    paths = _read_paths(call) or ()
    return [path for path in paths if isinstance(_field(response, path), str | list) and path != "file.cells"]


def _is_unknown_shape(call: Call, response: dict[str, Any]) -> bool:
    """None of the expected fields is there, so all of it is scanned. A launch notice only echoes the call."""
    paths = _read_paths(call)
    if not paths or response.get("status") in ("async_launched", "teammate_spawned"):
        return False
    return not any(path.partition(".")[0] in response for path in paths)


def _field(value: object, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _with_field(response: dict[str, Any], path: str, value: object) -> dict[str, Any]:
    key, _, rest = path.partition(".")
    return {**response, key: _with_field(response[key], rest, value) if rest else value}


def _led_by(text: str, value: str | list[Any], keep: bool) -> object:
    if isinstance(value, str):
        return f"{text}\n{value}" if keep else text
    sample = value[0] if value else None
    lead: object = text
    if isinstance(sample, dict) and "uri" in sample:
        lead = {"uri": sample["uri"], "text": text}
    elif _is_block(sample):
        lead = {"type": "text", "text": text}
    return [lead, *(value if keep else ())]


def _is_block(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    kind = item.get("type")
    if kind is None:  # a Gemini part, or an MCP resource
        return bool(item) and item.keys() <= {"text", "uri", "mimeType", *_MEDIA_FIELDS}
    # A record that merely has such a `type` is not a block, and none of its fields may be dropped.
    return kind == "resource_link" or (kind in _BLOCK_TYPES and item.keys() <= _BLOCK_FIELDS)


def _block_text(block: str | dict[str, Any]) -> str:
    if isinstance(block, str):
        return block
    if block.get("type") == "resource_link":
        return plain_text(block)
    return plain_text(block.get("text") or _field(block, "resource.text"))


def _as_json(value: object) -> str:
    return json.dumps(_without_media(value), ensure_ascii=False)


def _without_media(value: object) -> object:
    if isinstance(value, list):
        return [_without_media(item) for item in value]
    if isinstance(value, dict):
        return {key: _without_media(item) for key, item in value.items() if not _is_media(key, item)}
    return value


def _is_media(key: str, value: object) -> bool:
    return key in _MEDIA_FIELDS and isinstance(value, str) and _ENCODED.fullmatch(value) is not None
