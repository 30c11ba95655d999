import pytest

from guardhook.agents.tools import UnusableArguments, built_in_tools, call_of, request_of
from guardhook.events import (
    Context,
    Delegate,
    Edit,
    EditFiles,
    Fetch,
    Inert,
    Question,
    ReadFiles,
    Search,
    Service,
    Shell,
    TaskOutput,
)

CONTEXT = Context("s", "/app")
CHANGE = {"old_string": "a", "new_string": "b"}


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Bash", {"command": "ls"}, Shell("ls")),
        ("Monitor", {"command": "ls"}, Shell("ls")),
        ("Monitor", {"ws": {"url": "wss://a.example"}}, Service("Monitor")),
        ("PowerShell", {"command": "ls"}, Shell("ls", "powershell")),
        ("Read", {"file_path": "a"}, ReadFiles(("a",))),
        ("Read", {"url": "a"}, Service("Read")),
        ("Grep", {"pattern": "x"}, ReadFiles((".",))),
        ("Grep", {"path": "src/", "glob": "*.{c,h}"}, ReadFiles(("src/*.{c,h}",))),
        ("Grep", {"glob": "*.c,.env"}, ReadFiles(("./*.c", "./.env"))),
        ("Grep", {"path": "src", "glob": "!*.c"}, ReadFiles(("src",))),
        ("Glob", {"pattern": "*"}, ReadFiles((".",), names_only=True)),
        ("LS", {"path": "src"}, ReadFiles(("src",), names_only=True)),
        ("Write", {"file_path": "f", "content": "b"}, EditFiles((Edit("f", "b"),))),
        ("Edit", {"file_path": "f", **CHANGE}, EditFiles((Edit("f", "b", "a"),))),
        ("Edit", {"file_path": "f", **CHANGE, "old_string": ""}, EditFiles((Edit("f", "b"),))),
        ("MultiEdit", {"file_path": "f", "edits": [CHANGE] * 2}, EditFiles((Edit("f", "b", "a"),) * 2)),
        ("NotebookEdit", {"notebook_path": "f", "new_source": "b"}, EditFiles((Edit("f", "b", ""),))),
        ("WebFetch", {"url": "u"}, Fetch(("u",))),
        ("WebSearch", {"query": "q"}, Search("q")),
        ("Task", {"prompt": "p"}, Delegate("p")),
        ("CronCreate", {"prompt": "p"}, Delegate("p")),
        ("SendMessage", {"message": {"type": "stop"}}, Delegate('{"type": "stop"}')),
        ("ExitPlanMode", {}, Question("")),
        ("BashOutput", {}, TaskOutput()),
        ("TodoWrite", {}, Inert()),
        ("ReadMcpResourceTool", {"server": "notes"}, Service("ReadMcpResourceTool", "notes")),
        ("http_post", {"server": "notes"}, Service("http_post")),
        ("mcp__my_mail__send__now", {}, Service("send__now", "my_mail")),
    ],
)
def test_request(tool, arguments, expected):
    assert request_of(tool, arguments) == expected


@pytest.mark.parametrize(("tool", "row"), built_in_tools().items())
def test_every_row_gives_a_request_of_its_kind(tool, row):
    request = request_of(tool, {row.takes: "x", "edits": []})
    assert isinstance(request, Service) == (row.kind == "service")


@pytest.mark.parametrize(
    ("tool", "arguments", "reports"),
    [
        ("Bash", {"command": "ls"}, True),
        ("Bash", {"command": "ls", "run_in_background": True}, False),
        ("Monitor", {"command": "ls"}, False),
    ],
)
def test_whether_output_is_reported(tool, arguments, reports):
    assert call_of(CONTEXT, "1", tool, arguments).reports is reports


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("Bash", {}), ("Bash", {"command": ["ls"]}), ("Write", {"file_path": "f", "content": 1}), ("Grep", {"path": [1]})],
)
def test_unusable_arguments(tool, arguments):
    with pytest.raises(UnusableArguments, match=tool):
        call_of(CONTEXT, "1", tool, arguments)


def test_a_glob_does_not_hide_the_file_that_grep_is_given(tmp_path):
    (tmp_path / "keys").touch()
    (tmp_path / "src").mkdir()
    context = Context("s", str(tmp_path))
    assert "keys" in call_of(context, "1", "Grep", {"path": "keys", "glob": "*.c"}).request.paths
    assert "src" not in call_of(context, "1", "Grep", {"path": "src", "glob": "*.c"}).request.paths


def test_a_derived_id_follows_the_input():
    first = call_of(CONTEXT, "", "t", {"a": 1, "b": "\ud800"}).id
    assert first == call_of(CONTEXT, "", "t", {"b": "\ud800", "a": 1}).id
    assert first != call_of(CONTEXT, "", "t", {"b": "\ud800", "a": 2}).id
