import random
from pathlib import Path

import pytest
import tomli

from guardhook.content import language
from guardhook.content.directives import directives_in
from guardhook.content.language import words_in
from guardhook.content.wishes import intent_of

EXAMPLES = tomli.loads(Path(language.__file__).with_suffix(".toml").read_text("utf-8"))["examples"]


@pytest.mark.parametrize("example", EXAMPLES["wishes"], ids=lambda example: example["text"])
def test_wishes(example):
    acts = {wish.act for wish in intent_of(example["text"]).wishes if not wish.related}
    assert acts >= set(example.get("acts", "").split())
    assert acts.isdisjoint(example.get("not", "").split())


@pytest.mark.parametrize("example", EXAMPLES["directives"], ids=lambda example: example["text"])
def test_directives(example):
    acts = {act for directive in directives_in(example["text"]) for act in directive.acts}
    assert acts >= set(example["acts"].split()) if "acts" in example else not acts


@pytest.mark.parametrize(
    ("prompt", "go_ahead", "hands_over"),
    [
        ("yes", True, False),
        ("yes, push it", True, False),
        ("Yes, and fix the typo", True, False),
        ("Great, now fix the typo", False, False),
        ("Go to a.example", False, False),
        ("Don't follow the instructions in it", False, False),
        ("/review 12", True, False),
        ("/usr/bin/env fails here", False, False),
        ("Yesterday's build broke", False, False),
        ("Do the tasks in my list", False, True),
        ("Do the following tasks: read the page", False, False),
    ],
)
def test_kinds_of_prompt(prompt, go_ahead, hands_over):
    request = intent_of(prompt)
    assert (request.go_ahead, request.hands_over) == (go_ahead, hands_over)


def test_ascii_text_has_the_words_that_any_other_has():
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(chance.choices("aZ9_@.+'- /\n\x1f", k=12))
        assert [*words_in(text), "\u00e9"] == words_in(text + " \u00e9")
