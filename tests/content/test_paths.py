import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardhook.content.path_table import parts_of
from guardhook.content.paths import PathKind, holds_credentials, kind_table, kinds_of, services_of_path
from guardhook.disk import absolute

HOME = "/home/dev"
PROJECT = "/home/dev/app"


def at(path):
    return absolute(path, PROJECT, HOME)


@pytest.mark.parametrize("row", kind_table().rows, ids=lambda row: row.examples[0])
def test_each_row_takes_its_examples_and_leaves_its_counter_examples(row):
    globs = PathKind.CREDENTIAL in row.kinds
    for example in row.examples:
        assert row in kind_table().matching(parts_of(at(example), HOME), globs=globs), example
        assert row.kinds <= kinds_of(at(example), HOME), example
    for example in row.counter_examples:
        assert not row.kinds <= kinds_of(at(example), HOME), example
    assert all(pattern == pattern.lower() for pattern in row.paths + row.but)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("~", True),
        ("~/app", False),
        ("~/.config", True),
        ("~/.config/nvim", False),
        ("~/.config/gh", True),
        ("~/Library/Application Support", True),
        ("~/.aws", True),
        ("~/.aws/config", False),
        ("~/.docker", True),
        ("/", True),
        ("/home", True),
        ("/etc", True),
        ("/usr/share", False),
        (".env", True),
        ("*", False),
    ],
)
def test_folders_that_hold_credentials(path, expected):
    assert holds_credentials(at(path), HOME) is expected


def test_a_credential_file_names_its_service():
    assert services_of_path(at("~/.config/gh/hosts.yml"), HOME) == ("github.com",)
    assert services_of_path(at(".env"), HOME) == ()


def test_folders_above_a_project_say_nothing_of_its_files():
    assert kinds_of("/tmp/app/src/a.py", HOME) == {PathKind.DISPOSABLE}
    assert kinds_of("/tmp/app/src/a.py", HOME, "/tmp/app") == set()
    assert kinds_of("/tmp/app/dist/a.js", HOME, "/tmp/app") == {PathKind.DISPOSABLE}
    assert kinds_of(at("~/Downloads/app/a.py"), HOME, at("~/Downloads/app")) == set()
    assert PathKind.CREDENTIAL in kinds_of(at("~/.ssh/work"), HOME, at("~/.ssh"))


def test_a_home_in_an_unusual_place_is_still_the_home():
    assert kinds_of("/tmp/h/.netrc", "/tmp/h") == {PathKind.CREDENTIAL, PathKind.STORE}
    assert kinds_of("/tmp/h/notes", "/tmp/h") == set()


def test_a_packages_agent_instructions_are_an_outsiders():
    assert PathKind.INSTRUCTIONS not in kinds_of(at("node_modules/a/AGENTS.md"), HOME)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(st.sampled_from("/\\.*?[]!-~:ac\0\ud800\ufffcİ")))
def test_an_env_file_is_a_credential_in_any_folder(folder):
    assert PathKind.CREDENTIAL in kinds_of(at(f"{folder}/.env"), HOME)
