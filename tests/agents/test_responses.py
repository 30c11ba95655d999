import pytest

from guardhook.agents.responses import can_rewrite, rewritten, text_of
from guardhook.agents.tools import call_of
from guardhook.events import Context

ARGUMENTS = {"command": "c", "file_path": "f", "url": "u", "query": "q"}
PIXELS = "A" * 2000


def call(tool):
    return call_of(Context("s", "/app"), "1", tool, ARGUMENTS)


def block(text):
    return {"type": "text", "text": text}


@pytest.mark.parametrize(
    ("tool", "response", "text"),
    [
        ("Bash", {"stdout": "out", "stderr": "err"}, "out\nerr"),
        ("Bash", {"stdout": PIXELS, "isImage": True}, ""),
        ("Bash", {"renamed": "out"}, '{"renamed": "out"}'),
        ("Bash", "out", "out"),
        ("Read", {"file": {"content": "     1\tkept"}}, "     1\tkept"),
        ("Read", "     1→a\n     2→b\n\n<system-reminder>x</system-reminder>", "a\nb"),
        ("Read", {"type": "image", "file": {"base64": PIXELS}}, ""),
        ("Read", {"file": {"cells": [{"source": "x", "image_data": PIXELS}]}}, '[{"source": "x"}]'),
        ("Edit", {"originalFile": "unseen"}, ""),
        ("Grep", {"filenames": ["a", "b"]}, "a\nb"),
        ("WebSearch", {"results": ["t", {"url": "u"}]}, '["t", {"url": "u"}]'),
        ("Agent", {"prompt": "own words", "content": [block("report")]}, "report"),
        ("Agent", {"prompt": "own words", "status": "async_launched"}, ""),
        ("TaskOutput", {"task": {"output": "log"}}, "log"),
        ("AskUserQuestion", {"questions": [{"options": ["Push"]}], "answers": {"Next?": "Wait"}}, "Next? Wait"),
        ("ExitPlanMode", {"plan": "push", "isAgent": False}, "push"),
        ("ExitPlanMode", {"plan": "push", "isAgent": True}, ""),
        ("mcp__a__b", [block("one"), {"type": "image", "data": PIXELS}, block("two")], "one\ntwo"),
        ("mcp__a__b", [{"type": "resource", "resource": {"uri": "u", "text": "body"}}], "body"),
        ("mcp__a__b", {"content": [block("one")], "structuredContent": {"a": 1}}, 'one\n{"a": 1}'),
        ("mcp__a__b", {"isImage": True, "blob": "some words"}, '{"isImage": true, "blob": "some words"}'),
        ("mcp__a__b", [{"type": "document", "title": "t"}], '[{"type": "document", "title": "t"}]'),
        ("mcp__a__b", None, ""),
    ],
)
def test_what_the_model_reads(tool, response, text):
    assert text_of(call(tool), response) == text


@pytest.mark.parametrize(
    ("tool", "response", "replaced"),
    [
        ("Bash", {"stdout": "x", "stderr": "x", "isImage": False}, {"stdout": "N", "stderr": "", "isImage": False}),
        ("Read", {"file": {"content": "x", "numLines": 1}}, {"file": {"content": "N", "numLines": 1}}),
        ("Grep", {"content": "x", "filenames": ["x"]}, {"content": "N", "filenames": []}),
        ("WebFetch", {"result": "x", "code": 200}, {"result": "N", "code": 200}),
        ("WebSearch", {"results": [{"content": "x"}]}, {"results": ["N"]}),
        ("Agent", {"content": [block("x")]}, {"content": [block("N")]}),
        ("ReadMcpResourceTool", {"contents": [{"uri": "u", "text": "x"}]}, {"contents": [{"uri": "u", "text": "N"}]}),
        ("mcp__a__b", [block("x")], [block("N")]),
        ("mcp__a__b", '{"a": "x"}', "N"),
    ],
)
def test_rewriting_keeps_the_shape(tool, response, replaced):
    assert can_rewrite(call(tool), response)
    assert rewritten(call(tool), response, "N", keep=False) == replaced
    prefaced = text_of(call(tool), rewritten(call(tool), response, "N", keep=True))
    assert prefaced.lstrip('["').startswith("N") and "x" in prefaced


@pytest.mark.parametrize(("tool", "response"), [("Bash", "x"), ("Artifact", {"a": "x"}), ("Read", {"file": {}})])
def test_a_shape_that_cannot_be_rewritten(tool, response):
    assert not can_rewrite(call(tool), response)
