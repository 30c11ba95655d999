import pytest

from guardhook.effects.scripts.operations import OPERATIONS
from guardhook.effects.scripts.table import api_table
from tests.support.script_effects import spelled

LANGUAGES = ["python", "javascript", "ruby", "perl", "php", "powershell"]
EXAMPLES = [(name, *example) for name in LANGUAGES for row in api_table(name).rows for example in row.examples]


@pytest.mark.parametrize(("language", "code", "expected"), EXAMPLES)
def test_example(language, code, expected):
    assert spelled(language, code) == expected


@pytest.mark.parametrize("language", LANGUAGES)
def test_rows_are_complete_and_no_name_is_listed_twice(language):
    rows = api_table(language).rows
    names = [name for row in rows for name in row.names]
    assert len(names) == len(set(names))
    assert all(row.does in OPERATIONS and row.examples for row in rows)
