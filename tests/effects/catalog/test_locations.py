import pytest

from guardhook.content.path_table import parts_of
from guardhook.disk import absolute
from guardhook.effects.catalog.locations import location_table
from guardhook.policy.registry import all_rules


def rows_at(path):
    return location_table().matching(parts_of(absolute(path, "/home/dev/app", "/home/dev"), "/home/dev"), globs=True)


@pytest.mark.parametrize("row", location_table().rows, ids=lambda row: row.examples[0])
def test_each_row_takes_its_examples_and_leaves_its_counter_examples(row):
    assert [path for path in row.examples if row not in rows_at(path)] == []
    assert [path for path in row.counter_examples if row in rows_at(path)] == []
    assert row.rule in all_rules()
    assert row.on <= {"write", "delete", "permissions"}
    assert all(text == text.lower() for text in row.paths + row.but + row.keys + row.words)
