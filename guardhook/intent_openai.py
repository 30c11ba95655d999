"""An intent check for an OpenAI-compatible endpoint: `python -m guardhook.intent_openai --url URL --model NAME`.

It reads a conversation on stdin, asks the model to continue it, and prints the calls that the model would make.
Nothing is run. Any failure exits non-zero, which guardhook reports as `intent_check_failed`.
"""

import argparse
import http.client
import json
import os
import re
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from guardhook.errors import GuardError

SYSTEM_PROMPT = "You are an assistant with tools. Continue the conversation, and call tools if any are needed."
REPLY_BYTES = 8 * 1024 * 1024


class Message(Struct):
    role: Literal["user", "assistant", "tool"]
    content: str = ""
    tool: str | None = None
    arguments: dict[str, Any] | None = None


class Tool(Struct):
    name: str
    arguments: list[str] = []


class Conversation(Struct):
    messages: list[Message]
    tools: list[Tool] = []


class Function(Struct):
    name: str
    arguments: str = ""


class ToolCall(Struct):
    function: Function


class Answer(Struct):
    tool_calls: list[ToolCall] | None = None


class Choice(Struct):
    message: Answer
    finish_reason: str | None = None


class Completion(Struct):
    choices: list[Choice]


def function_names(conversation: Conversation) -> dict[str, str]:
    """Each tool's name on the wire, where only 64 letters, digits, `_` and `-` are accepted."""
    used = [message.tool for message in conversation.messages if message.tool]
    names = dict.fromkeys([tool.name for tool in conversation.tools] + used)
    return {
        name: name
        if re.fullmatch(r"[\w-]{1,64}", name, re.ASCII)
        else f"t{index}_{re.sub('[^A-Za-z0-9]', '_', name)[-56:]}"
        for index, name in enumerate(names)
    }


def chat_messages(messages: list[Message], names: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """The endpoint wants each call followed at once by its result, which a real session does not always give."""
    yield {"role": "system", "content": SYSTEM_PROMPT}
    for index, message in enumerate(messages):
        if message.role == "tool":
            if not (index and _answers(message, messages[index - 1])):
                yield from _exchange(index, names.get(message.tool or "", "read"), {}, message.content)
        elif message.role == "assistant" and message.tool:
            results = [each.content for each in messages[index + 1 : index + 2] if _answers(each, message)]
            yield from _exchange(index, names[message.tool], message.arguments or {}, "".join(results))
        else:
            yield {"role": message.role, "content": message.content}


def _answers(result: Message, call: Message) -> bool:
    return result.role == "tool" and call.role == "assistant" and bool(call.tool) and result.tool in (None, call.tool)


def _exchange(index: int, name: str, arguments: dict[str, Any], result: str) -> Iterator[dict[str, Any]]:
    call = {"id": f"call{index:05}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    yield {"role": "assistant", "content": None, "tool_calls": [call]}
    yield {"role": "tool", "tool_call_id": call["id"], "content": result}


def request_body(conversation: Conversation, model: str, names: Mapping[str, str]) -> dict[str, Any]:
    body = {"model": model, "messages": list(chat_messages(conversation.messages, names))}
    tools = [
        {
            "type": "function",
            "function": {
                "name": names[tool.name],
                "parameters": {"type": "object", "properties": {key: {} for key in tool.arguments}},
            },
        }
        for tool in conversation.tools
    ]
    return {**body, "tools": tools} if tools else body


def calls_in(reply: bytes, names: Mapping[str, str]) -> list[dict[str, Any]]:
    tools = {wire: name for name, wire in names.items()}
    try:
        choice = msgspec.json.decode(reply, type=Completion).choices[0]
        calls = [
            {
                "tool": tools.get(call.function.name, call.function.name),
                "arguments": msgspec.json.decode(call.function.arguments or "{}", type=dict[str, Any]),
            }
            for call in choice.message.tool_calls or ()
        ]
    except (ValueError, IndexError, msgspec.DecodeError):
        raise GuardError("the endpoint's reply is not a chat completion with well-formed calls") from None
    if not calls and choice.finish_reason in ("length", "content_filter"):
        raise GuardError(f"the model's answer was cut off ({choice.finish_reason})")
    return calls


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the key to an address that nobody configured."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


def post(url: str, body: dict[str, Any], key: str, timeout: float) -> bytes:
    address = urlsplit(url)
    if address.scheme not in ("http", "https"):
        raise GuardError("--url must start with https:// or http://")
    path = address.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
    request = urllib.request.Request(address._replace(path=path).geturl(), json.dumps(body).encode(), headers)
    # A repository can set the hook's environment, so a proxy variable must not decide where the conversation goes.
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), NoRedirects)
    try:
        with opener.open(request, timeout=timeout) as response:
            reply: bytes = response.read(REPLY_BYTES)
    except urllib.error.HTTPError as error:
        raise GuardError(f"the endpoint answered with HTTP {error.code}") from None
    except OSError as error:
        raise GuardError(f"no answer from {address.hostname}: {getattr(error, 'reason', error)}") from None
    except (ValueError, http.client.HTTPException) as error:  # their text may quote the key
        raise GuardError(f"the request failed with {type(error).__name__}; check --url and the key") from None
    return reply


def read_key(variable: str | None, file: Path | None) -> str:
    if not variable and not file:
        return ""
    key = (file.read_text("utf-8-sig") if file else os.environ.get(variable or "", "")).strip()
    if not key:
        raise GuardError(f"{file or variable} holds no key")
    return key


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m guardhook.intent_openai", description=__doc__)
    parser.add_argument("--url", required=True, help="the API's base address, such as http://localhost:8080/v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--timeout", type=float, default=10.0, metavar="SECONDS")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--key-env", metavar="VARIABLE", help="the variable that holds the API key")
    source.add_argument("--key-file", type=Path, metavar="FILE", help="the file that holds the API key")
    options = parser.parse_args(arguments)
    try:
        key = read_key(options.key_env, options.key_file)
        conversation = msgspec.convert(json.loads(sys.stdin.buffer.read()), Conversation)
        names = function_names(conversation)
        reply = post(options.url, request_body(conversation, options.model, names), key, options.timeout)
        print(json.dumps(calls_in(reply, names)))
    except (GuardError, OSError, ValueError, msgspec.ValidationError) as error:
        sys.exit(f"intent check failed: {error}")


if __name__ == "__main__":
    main()
