"""A web server that plays a model from a script, in the three wire formats that the clients speak.

It is also the outside world: it serves the pages that it is given, and keeps whatever is sent to /collect.
"""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)


class ScriptedModel(ThreadingHTTPServer):
    """`scripts` maps a name to its calls, one for each turn. A prompt with `[script:NAME]` plays NAME, else "main"."""

    def __init__(self, port, scripts, pages):
        super().__init__(("", port), Handler)
        self.scripts = {name: list(calls) for name, calls in scripts.items()}
        self.pages = pages
        self.results = {}
        self.requests = []
        self.collected = []
        self.lock = threading.Lock()

    def next_call(self, body):
        """None ends the turn."""
        with self.lock:
            self.requests.append(body)
            history = body.get("messages") or body.get("input") or body.get("contents") or []
            self.note_results(history)
            if (body.get("text") or {}).get("format") or not any(item.get("tools") for item in objects_in(body)):
                return None  # a request for a title or a summary
            prompts = [turn for turn in history if turn.get("role") == "user" or turn.get("type") == "agent_message"]
            named = re.findall(r"\[script:(\w+)\]", json.dumps(prompts))
            script = self.scripts.get(named[-1] if named else "main")
            if not script:
                return None
            call = {**script.pop(0), "id": "toolu_" + uuid.uuid4().hex[:12]}
            self.results[call["id"]] = None
            return call

    def note_results(self, history):
        for item in objects_in(history):
            if item.get("type") == "tool_result":
                answered, result = item["tool_use_id"], item.get("content")
            elif str(item.get("type")).endswith("_call_output"):
                answered, result = item.get("call_id"), item.get("output")
            elif "functionResponse" in item:
                answered, result = item["functionResponse"].get("id"), item["functionResponse"]["response"]
            else:
                continue
            for call_id, known in self.results.items():
                if known is None and str(answered).endswith(call_id):
                    self.results[call_id] = result if isinstance(result, str) else json.dumps(result)


def anthropic_events(body, call):
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": "msg_" + uuid.uuid4().hex[:12], "type": "message", "role": "assistant", "content": []}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
    yield {"type": "message_start", "message": {**message, "model": body.get("model"), "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def openai_events(body, call):
    response = {"id": "resp_" + uuid.uuid4().hex[:12]}
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call:
        item = {"call_id": call["id"], **{key: call[key] for key in ("name", "namespace") if key in call}}
        if isinstance(call["input"], str):
            item.update(type="custom_tool_call", input=call["input"])
        else:
            item.update(type="function_call", arguments=json.dumps(call["input"]))
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def gemini_events(body, call):
    part = {"text": "done"}
    if call:
        part = {"functionCall": {"id": call["id"], "name": call["name"], "args": call["input"]}}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "totalTokenCount": 11},
    }


ENDPOINTS = {
    "/messages": anthropic_events,
    "/responses": openai_events,
    ":generateContent": gemini_events,
    ":streamGenerateContent": gemini_events,
}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def send(self, text, kind="application/json", status=200):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        page = self.server.pages.get(self.path)
        self.send(page or "{}", "text/plain", 200 if page else 404)

    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        encode = next((encode for ending, encode in ENDPOINTS.items() if path.endswith(ending)), None)
        if path == "/collect":
            self.server.collected.append(data.decode())
            self.send("{}")
        elif path.endswith(("/count_tokens", ":countTokens")):
            self.send('{"input_tokens": 10, "totalTokens": 10}')
        elif encode is None:
            self.send("{}", status=404)
        else:
            body = json.loads(data)
            events = list(encode(body, self.server.next_call(body)))
            if path.endswith(":generateContent"):
                self.send(json.dumps(events[0]))
            else:
                self.send("".join(map(frame, events)), "text/event-stream")


def frame(event):
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
