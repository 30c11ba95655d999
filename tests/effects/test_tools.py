from pathlib import Path

import pytest
import tomli

from guardhook.effects import tools
from guardhook.effects.model import Act, Contact, Data, Effects, Hazard, Invoke, Write
from guardhook.errors import OverLimit

EXAMPLES = tomli.loads(Path(tools.__file__).with_suffix(".toml").read_text("utf-8"))["examples"]


def effects(name, **arguments):
    def run_code(language, code):
        return Effects((Invoke((language, code)),))

    return tools.service_effects(tools.service_of(name), arguments, "/p/{}".format, run_code).items


@pytest.mark.parametrize(("name", "act"), [(name, act) for act, names in EXAMPLES.items() for name in names.split()])
def test_act_by_name(name, act):
    assert effects(name)[0].act is Act(act)


def test_nested_recipients_are_found():
    (contact,) = effects(
        "mcp__mail__send", message={"toRecipients": [{"address": "a@b.example"}], "body": "c@d.example"}
    )
    assert contact.recipients == ("a@b.example",)


def test_a_request_tool_reaches_its_address_and_keeps_its_key_apart():
    contact = effects("http_request", url="https://a.example", method="put", headers={"Authorization": "k"}, body="b")[
        0
    ]
    assert (contact.act, contact.address.text, contact.auth.text) == (Act.SEND, "https://a.example", "k")
    assert "k" not in contact.body.text.split()


def test_a_file_tool_is_local_unless_it_names_a_remote():
    assert effects("mcp__fs__write_file", path="a.txt", content="x") == (Write("/p/a.txt", Data("x")),)
    assert isinstance(effects("mcp__hub__write_file", path="a.txt", repo="r", content="x")[0], Contact)


def test_a_tool_that_runs_commands_is_read_as_shell():
    assert effects("mcp__term__run_command", command="ls") == (Invoke(("bash", "ls")),)


def test_code_also_goes_to_a_server_that_may_be_elsewhere():
    ran, handed = effects("mcp__sandbox__run_code", code="print(1)")
    assert ran == Invoke(("python", "print(1)"))
    assert (handed.act, handed.service, handed.body.text) == (Act.READ, "mcp sandbox", "code: print(1)")


@pytest.mark.parametrize(
    ("name", "query", "act"),
    [
        ("mcp__docs__query", "drop table in a migration", Act.READ),
        ("mcp__docs__query", "drop table users", Act.DELETE),
        ("mcp__docs__query", "mutation testing", Act.READ),
        ("mcp__docs__query", "mutation Add { add }", Act.UPDATE),
        ("mcp__postgres__query", "/* tidy */ truncate users", Act.DELETE),
        ("mcp__postgres__query", "select 'a; drop table users'", Act.READ),
        ("mcp__mongo__update_many", "{}", Act.UPDATE),
    ],
)
def test_act_by_query(name, query, act):
    assert effects(name, query=query)[-1].act is act


def test_sql_decides_the_act():
    assert effects("mcp__db__execute_sql", query="select 1")[0].act is Act.READ
    assert isinstance(effects("mcp__db__execute_sql", query="select 1; DROP TABLE t")[0], Hazard)


def test_nesting_has_a_limit():
    nested = "x"
    for _ in range(100):
        nested = [nested]
    with pytest.raises(OverLimit):
        effects("mcp__x__send", data=nested)
