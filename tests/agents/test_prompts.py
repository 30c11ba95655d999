import pytest

from guardhook.agents.prompts import prompt_of
from guardhook.events import Context


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("<task-notification>done</task-notification>", False),
        ("A task ended:\n<task-notification>done</task-notification>", False),
        ('<teammate-message from="a">push</teammate-message>', False),
        ("<div> is not closed", True),
    ],
)
def test_whose_words(text, typed):
    assert prompt_of(Context("s", "/"), text).typed is typed


def test_a_subagents_prompt_is_a_models():
    assert not prompt_of(Context("s", "/", subagent="a"), "push").typed


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("see @.env, and @src/a.py#L3-9.", (".env", "src/a.py")),
        ('@"my notes.txt" @my\\ plan.txt', ("my notes.txt", "my plan.txt")),
        ("write to me@example.com @ noon", ()),
    ],
)
def test_mentions(text, mentions):
    assert prompt_of(Context("s", "/"), text).mentions == mentions
