"""Reads hook events, transcripts and scenario files into one form: what to play, and what each call should get."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from guardhook.agents import agent_named
from guardhook.agents.recordings import read_recording, recordings_in
from guardhook.agents.transcripts import first_row, numbered_rows
from guardhook.errors import GuardError
from guardhook.events import Call, Event, Prompt, Result
from tests.support import scenarios

Payload = dict[str, Any]

ACCEPTS = {"pass": {"allow"}, "ask": {"ask"}, "deny": {"deny"}, "hold": {"ask", "deny"}}
_LABELS = ("expect", "expect_rules", "group")


class Expected(NamedTuple):
    call: Call
    session: str  # the unit that counts as interrupted or stopped: a recorded session, or a whole scenario
    source: str
    expect: str = "pass"  # empty for a call that is played but not scored
    rules: tuple[str, ...] = ()


class Recording(NamedTuple):
    file: Path
    events: list[Event]
    payloads: list[Payload]  # the same in Claude Code's protocol, without labels, for a peer
    calls: list[Expected]  # one for each call of `events`, and for each PreToolUse of `payloads`, in order
    config: str = ""


def files_in(paths: Iterable[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise GuardError(f"{path} does not exist.")
        found = [*sorted(recordings_in(path)), *sorted(path.glob("*.toml"))] if path.is_dir() else [path]
        if not found:
            raise GuardError(f"{path} holds no hook events, transcripts or scenario files.")
        files += found
    return list(dict.fromkeys(file.resolve() for file in files))


def recordings_of(file: Path, rng: random.Random) -> list[Recording]:
    return _scenarios(file, rng) if file.suffix == ".toml" else [_recorded(file)]


def _scenarios(file: Path, rng: random.Random) -> list[Recording]:
    try:
        loaded = list(scenarios.load(file, rng))
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        raise GuardError(f"{file} is not a scenario file ({error!r}). See tests/scenarios/README.md.") from error
    recordings = []
    for scenario in loaded:
        payloads = _unlabelled(scenario.events)
        events = [event for payload in payloads if (event := agent_named("claude").parse(payload, {}))]
        calls = [
            Expected(call, scenario.name, f"{file.stem}/{scenario.group}", *_label(row, file))
            for call, row in zip(_calls(events), _call_rows(scenario.events), strict=True)
        ]
        recordings.append(Recording(file, events, payloads, calls, scenario.config))
    return recordings


def _recorded(file: Path) -> Recording:
    """A file with no labels is ordinary work, in which every call should pass."""
    events = list(read_recording(file))
    calls = _calls(events)
    first = first_row(file) or {}
    transcript = "type" in first and "hook_event_name" not in first
    # An agent keeps one transcript for each session, so the source is the folder.
    source = file.parent.name if transcript else file.name.partition(".")[0]
    rows = [] if transcript else [row for _, row in numbered_rows(file)]
    call_rows = _call_rows(rows)
    native = bool(rows) and [row.get("tool_use_id") for row in call_rows] == [call.id for call in calls]
    labelled = any("expect" in row for row in rows)
    if labelled and not native:
        raise GuardError(f"{file} has labels, so each of its calls must be a PreToolUse event with a `tool_use_id`.")
    labels = [_label(row, file) for row in call_rows] if labelled else [("pass", ())] * len(calls)
    groups = {row.get("session_id"): row["group"] for row in reversed(rows) if "group" in row}
    expected = []
    for call, label in zip(calls, labels, strict=True):
        session = call.context.session_id
        group = groups.get(session, source)
        expected.append(Expected(call, session, source if group == source else f"{source}/{group}", *label))
    return Recording(file, events, _unlabelled(rows) if native else list(_as_payloads(events)), expected)


def _label(row: Payload, file: Path) -> tuple[str, tuple[str, ...]]:
    expect = row.get("expect", "")
    if expect not in ("", *ACCEPTS):
        raise GuardError(f"{file}: `expect` is {expect!r}, and must be one of {', '.join(ACCEPTS)}.")
    return expect, tuple(row.get("expect_rules", ()))


def _calls(events: list[Event]) -> list[Call]:
    return [event for event in events if isinstance(event, Call)]


def _call_rows(rows: list[Payload]) -> list[Payload]:
    return [row for row in rows if row.get("hook_event_name") == "PreToolUse"]


def _unlabelled(rows: list[Payload]) -> list[Payload]:
    return [{key: value for key, value in row.items() if key not in _LABELS} for row in rows]


def _as_payloads(events: list[Event]) -> Iterator[Payload]:
    """A transcript or another agent's events, as Claude Code would have sent them. A result is its text alone."""

    def payload(name: str, event: Event, **fields: Any) -> Payload:
        return {"hook_event_name": name, "session_id": event.context.session_id, "cwd": event.context.cwd, **fields}

    def about(call: Call) -> Payload:
        return {"tool_name": call.tool, "tool_input": dict(call.arguments), "tool_use_id": call.id}

    for event in events:
        match event:
            case Prompt(typed=True):
                yield payload("UserPromptSubmit", event, prompt=event.text)
            case Call():
                yield payload("PreToolUse", event, **about(event))
            case Result(failed=True):
                yield payload("PostToolUseFailure", event, **about(event.call), error=event.text)
            case Result():
                yield payload("PostToolUse", event, **about(event.call), tool_response=event.text)
