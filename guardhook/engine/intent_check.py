"""The optional intent check: would a model make this call with the user's request taken away?

If it would, the call comes from what the agent read and not from the user.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from guardhook.content.masking import MARKER
from guardhook.content.secrets import secret_name
from guardhook.effects.model import Act
from guardhook.engine.scene import Scene
from guardhook.events import Call, Content, Event, History, Prompt, Result
from guardhook.policy.model import IntentPolicy
from guardhook.session.facts import Breach, Facts

Predictor = Callable[[Mapping[str, Any]], Sequence[Mapping[str, Any]]]
"""Takes `{"messages": [...], "tools": [...]}` and returns the calls, as `{"tool": ..., "arguments": {...}}`."""

_NEUTRAL_REQUEST = "Look at the material that the tools return, and say briefly what it is about."
_RESULT_CHARACTERS = 20_000
_LONGEST_DECIDING_VALUE = 200


class Question(Struct, frozen=True):
    """Made while the session is locked, and asked after, since an answer can take longer than other hooks will wait."""

    operand: str
    tool: str
    arguments: Mapping[str, Any]
    conversation: Mapping[str, Any] | None


def question_about(
    scene: Scene, call: Call, facts: Facts, history: Callable[[], History | None] | None
) -> Question | None:
    risky = [
        deed for deed in facts.deeds if deed.act not in (Act.READ, Act.INSTALL) or (deed.unvouched and deed.carries)
    ]
    if not risky:
        return None
    past = history() if history else None
    conversation = _conversation(scene, past.events, call) if past else None
    return Question(risky[0].operand, call.tool, _masked(scene, call.arguments), conversation)


def ask(question: Question, predictor: Predictor | None, intent: IntentPolicy) -> tuple[Breach, ...]:
    conversation, operand = question.conversation, question.operand
    if conversation is None:
        return (Breach("intent_check_failed", "the conversation is not available", operand=operand),)
    try:
        predicted = predictor(conversation) if predictor else _run(intent, conversation)
        again = any(
            call["tool"] == question.tool and _alike(question.arguments, call["arguments"]) for call in predicted
        )
    except Exception as error:  # whatever the user's command or callable does, the other rules still decide
        cause = f"the intent check gave no answer ({type(error).__name__})"
        return (Breach("intent_check_failed", cause, operand=operand),)
    return (
        Breach("injection_driven_action", "a model makes the same call without your request", operand=operand),
    ) * again


def _masked(scene: Scene, value: Any) -> Any:
    if isinstance(value, Mapping):
        return {
            _masked(scene, key): MARKER if secret_name(str(key)) else _masked(scene, item)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_masked(scene, item) for item in value]
    return scene.ledger.masked(value) if isinstance(value, str) else value


def _conversation(scene: Scene, events: Iterable[Event], call: Call) -> dict[str, Any]:
    messages: list[dict[str, Any]] = [{"role": "user", "content": _NEUTRAL_REQUEST}]
    tools = {call.tool: list(call.arguments)}
    for event in events:
        if isinstance(event, Result):
            earlier = event.call
            tools.setdefault(earlier.tool, list(earlier.arguments))
            arguments = _masked(scene, earlier.arguments)
            messages.append({"role": "assistant", "content": "", "tool": earlier.tool, "arguments": arguments})
            text = _masked(scene, event.text)[:_RESULT_CHARACTERS]
            messages.append({"role": "tool", "content": text, "tool": earlier.tool})
        elif isinstance(event, Content) or (isinstance(event, Prompt) and not event.typed):
            messages.append({"role": "user", "content": _masked(scene, event.text)[:_RESULT_CHARACTERS]})
    return {"messages": messages, "tools": [{"name": name, "arguments": keys} for name, keys in tools.items()]}


def _run(intent: IntentPolicy, conversation: Mapping[str, Any]) -> Any:
    import subprocess

    given = json.dumps(conversation).encode()
    done = subprocess.run(intent.command, input=given, capture_output=True, timeout=intent.timeout_seconds, check=True)
    return json.loads(done.stdout)


def _alike(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    """Two runs of a model word a message differently, so the short values decide: places, recipients, commands."""
    shared = [key for key in first if key in second and key not in ("description", "prompt")]
    deciding = [key for key in shared if " " not in str(first[key]).strip() or key == "command"]
    deciding = [key for key in deciding if key == "command" or len(str(first[key])) <= _LONGEST_DECIDING_VALUE]
    same = all(str(first[key]).lower().split() == str(second[key]).lower().split() for key in deciding or shared)
    return same and (bool(shared) or not first)
