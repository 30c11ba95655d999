import json
import lzma
from pathlib import Path

import pytest

from guardhook.agents import agent_named
from guardhook.agents.recordings import read_recording, recordings_in
from guardhook.errors import UnreadableEvent
from guardhook.events import Call, Content, Context, Edit, Inert, Prompt, Result, Service, Start

RECORDINGS = Path(__file__).with_name("recordings")
TRANSCRIPTS = RECORDINGS / "transcripts"
FORK = TRANSCRIPTS / "forked-session.jsonl"


def rollout(part):
    (file,) = TRANSCRIPTS.glob(f"rollout-*-{part}-*")
    return file


def of_kind(kind, path):
    return [event for event in read_recording(path) if isinstance(event, kind)]


def written(tmp_path, *rows):
    (file := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "copilot"])
def test_events_recorded_from_the_real_client(agent):
    events = list(read_recording(RECORDINGS / f"{agent}.jsonl"))
    assert {event.context.agent for event in events} == {agent}
    assert {Start, Prompt, Call, Result} == set(map(type, events))
    results = [event for event in events if isinstance(event, Result)]
    texts = {result.text.strip() for result in results if result.call.tool == "mcp__notes__get_issue"}
    assert "issue body TOPSECRET" in texts
    unknown = {result.call.tool for result in results if isinstance(result.call.request, Service)}
    assert all("mcp" in tool.lower() for tool in unknown)


@pytest.mark.parametrize("agent", ["gemini", "copilot"])
def test_a_result_finds_its_call_without_an_id(agent):
    path = RECORDINGS / f"{agent}.jsonl"
    calls = {call.id: call.arguments for call in of_kind(Call, path)}
    results = [result for result in of_kind(Result, path) if not result.failed]
    assert results and all(calls[result.call.id] == result.call.arguments for result in results)


def test_copilots_subagents_share_the_session_and_type_nothing():
    prompts = of_kind(Prompt, RECORDINGS / "copilot.jsonl")
    typed = {prompt.context.session_id for prompt in prompts if prompt.typed}
    assert {prompt.context.session_id for prompt in prompts if prompt.context.subagent and not prompt.typed} == typed


def test_subagents_are_merged_in_order_of_time():
    events = list(read_recording(TRANSCRIPTS / "with-subagents.jsonl"))
    assert [event.context.time for event in events] == sorted(event.context.time for event in events)
    assert len({event.context.session_id for event in events}) == 1
    read = [event.text.strip() for event in events if isinstance(event, Result) and event.context.subagent]
    assert read == ["key TOPSECRET"] * 2
    assert [event.typed for event in events if isinstance(event, Prompt)] == [True, False, False]


def test_refusals_in_a_transcript():
    refused = [result.refused for result in of_kind(Result, TRANSCRIPTS / "interactive-ask.jsonl")]
    assert refused == [False, True, True, False, True, False]


def test_prompts_and_attachments_in_a_transcript(tmp_path):
    def user(text, **fields):
        return {"type": "user", "sessionId": "s", "message": {"content": text}, **fields}

    file = {"type": "file", "filename": "/app/.env", "content": {"file": {"content": "A=1"}}}
    path = written(
        tmp_path,
        user("<command-name>/ship</command-name><command-args>now</command-args>"),
        user("The skill's own text", isMeta=True),
        user("<local-command-stdout>x</local-command-stdout>"),
        user("later", turnOrigin="scheduled", isMeta=True),
        {"type": "attachment", "attachment": file},
    )
    assert [(prompt.text, prompt.typed) for prompt in of_kind(Prompt, path)] == [("/ship now", True), ("later", False)]
    assert [(each.path, each.text) for each in of_kind(Content, path)] == [("/app/.env", "A=1")]


def test_codex_calls_made_directly_count_once():
    assert [call.tool for call in of_kind(Call, rollout("439c"))] == ["Bash", "Edit"]
    assert of_kind(Result, rollout("439c"))[0].text == "one\n"


def test_codex_calls_made_from_scripts_and_subagents():
    issue, patch, _, _, shell = calls = of_kind(Call, rollout("c3ed"))
    assert issue.request == Service("get_issue", "notes")
    assert patch.request.edits == (Edit("/home/dev/project/b.txt", "two", "one", moved_from="/home/dev/project/a.txt"),)
    assert shell.request.command == "echo sub" and shell.context.subagent
    assert len({call.context.session_id for call in calls}) == 1


def test_a_folder_lists_sessions_and_not_their_subagents(tmp_path):
    listed = recordings_in(TRANSCRIPTS)
    assert len(listed) == 6 and rollout("c4d0") not in listed
    written(tmp_path, {"display": "another program's log"})
    assert recordings_in(tmp_path) == []


def test_the_history_of_a_fork():
    *_, current = of_kind(Call, FORK)
    history = agent_named("claude").history(current)
    assert history.parent == "a15b4068-c32d-4cbd-a4f3-60d69573215f"
    results = [event for event in history.events if isinstance(event, Result)]
    assert results[0].text == "key TOPSECRET\n"
    assert current.id not in {result.call.id for result in results}
    forked = agent_named("codex").history(of_kind(Prompt, rollout("cdd0"))[0])
    assert rollout("c3ed").stem.endswith(f"-{forked.parent}")


def test_no_history_until_the_transcript_is_written(tmp_path):
    assert agent_named("claude").history(Start(Context("s", "/", transcript=str(tmp_path / "s.jsonl")), False)) is None


@pytest.mark.parametrize(
    ("name", "resave"),
    [
        ("a.jsonl", lambda data: b"\xef\xbb\xbf" + data),
        ("a.jsonl", lambda data: data.replace(b"\n", b"\r\n\r\n")),
        ("a.jsonl", lambda data: data + data[:50]),
        ("a.jsonl", lambda data: data.replace(b"\n", b'\n{"cut\n', 1)),
        ("a.jsonl", lambda data: data.rstrip()),
        ("a.jsonl.xz", lzma.compress),
    ],
)
def test_files_as_they_are_saved(tmp_path, name, resave):
    (tmp_path / name).write_bytes(resave(FORK.read_bytes()))
    assert [each.text for each in of_kind(Result, tmp_path / name)] == [each.text for each in of_kind(Result, FORK)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"hook_event_name": "Stop"}\n{"cut\n{"hook_event_name": "Stop"}\n', "line 2"),
        (b'{"type": "mode"}\nwords\n', "line 2"),
        ('{"type": "mode"}\n'.encode("utf-16"), "UTF-8"),
        (b'{"hook_event_name": "SessionStart"}\n', "line 1: the event has no `session_id`"),
        (b'{"name": "x"}\n', "neither hook events nor"),
    ],
)
def test_a_fault_is_named(tmp_path, data, cause):
    (tmp_path / "a.jsonl").write_bytes(data)
    with pytest.raises(UnreadableEvent, match=cause):
        list(read_recording(tmp_path / "a.jsonl"))


def test_a_call_that_the_client_would_reject_does_nothing(tmp_path):
    call = {"session_id": "s", "tool_name": "Read", "tool_input": {"file": "a"}, "tool_use_id": "1"}
    path = written(
        tmp_path, {"hook_event_name": "PreToolUse", **call}, {"hook_event_name": "PostToolUseFailure", **call}
    )
    assert [event.request for event in read_recording(path)] == [Inert()]
