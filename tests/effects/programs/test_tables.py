from collections import Counter

import pytest

from guardhook.effects.programs import Programs
from guardhook.effects.programs.catalog import rows_in, tables
from guardhook.policy.registry import all_rules
from tests.support.shell import check

ROWS = [(table, row) for table in tables() for name, row in rows_in(table).items() if name == row.names[0]]
EXAMPLES = [
    pytest.param(command, expected, id=f"{table}: {command}")
    for table, row in ROWS
    for command, expected in row.examples.items()
]


def cases_of(case):
    yield case
    for child in case.cases:
        yield from cases_of(child)


@pytest.mark.parametrize(("command", "expected"), EXAMPLES)
def test_example(command, expected):
    check(command, expected)


def test_every_row_has_an_example():
    assert [row.names for _, row in ROWS if not row.examples] == []


def test_each_name_has_one_row_and_is_found():
    names = Counter(name for _, row in ROWS for name in row.names)
    assert [name for name, count in names.items() if count > 1] == []
    assert [name for _, row in ROWS for name in row.names if Programs().find(name) is not row] == []


def test_hazards_are_rules():
    assert {case.hazard for _, row in ROWS for case in cases_of(row) if case.hazard} <= set(all_rules())
