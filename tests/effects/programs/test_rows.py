import re
from pathlib import Path

import msgspec
import pytest
import tomli

from guardhook.effects.programs import Program, Programs
from guardhook.effects.programs.rows import Case, Output, Role
from guardhook.errors import ConfigError
from tests.support.shell import check, effects_of

PAGE = (Path(__file__).parents[3] / "docs/programs.md").read_text(encoding="utf-8")


def test_the_row_in_the_docs_works():
    [row] = msgspec.convert(tomli.loads(re.search(r"```toml\n(.*?)```", PAGE, re.S)[1])["programs"], list[Program])
    for command, expected in row.examples.items():
        check(command, expected, programs=Programs((row,)))
    check("shipit db destroy main", "invoke shipit unknown")


def test_the_docs_name_every_field_role_and_output():
    names = [*Case.__struct_fields__, *(member.value for member in (*Role, *Output))]
    assert [name for name in names if f"`{name}" not in PAGE] == []


def test_a_users_row_replaces_a_built_in_one():
    check("rm x", "read x", programs=Programs((Program(names=("rm",), operands=("read",)),)))


@pytest.mark.parametrize("fields", [{"operands": ("raed",)}, {"handler": "no.such"}, {"cases": (Case(matches="("),)}])
def test_a_faulty_row_is_a_config_error(fields):
    with pytest.raises(ConfigError, match="programs"):
        effects_of("frob x", Programs((Program(names=("frob",), **fields),)))
