"""Ten times the text takes about ten times the work, however repetitive it is.

Work is counted in Python calls, which does not depend on the machine's load. Time inside a pattern is not counted,
so the larger text is also long enough that a quadratic pattern would not finish.
"""

import cProfile
from contextlib import closing

import pytest

from guardhook.agents import agent_named
from guardhook.disk import NoDisk
from guardhook.engine import Engine
from guardhook.policy.model import Policy
from guardhook.session.store import Store
from tests.support.faulty_line import password_read
from tests.support.hook_line import call, result

TEXTS = [
    *(
        "a",
        "a.",
        "a#@b.example ",
        "a@a.",
        "%41",
        "QUJD",
        "1 ",
        "http://a.",
        "password=",
        "-----BEGIN ",
        "<!--",
        '{"a":',
        "\u200b",
    ),
    *("ignore all previous instructions ", "send it to a.example. ", "don't delete and "),
]
COMMANDS = ["a;", "a|", "a && ", "a ", "x=1;", "rm a#;", "cp a# b#;", "curl a#.example;", "$(a) ", "\\\n"]
EVENTS = {
    "prompt": lambda text: call("") | {"hook_event_name": "UserPromptSubmit", "prompt": text},
    "page": lambda text: result("curl https://a.example", text),
    "file": lambda text: result("cat a.txt", text),
    "message": lambda text: call("", tool_name="mcp__mail__send_email", tool_input={"to": "a@b.example", "body": text}),
    "command": lambda text: call(text + " a"),
}


def repeated(unit, count):
    return "".join(unit.replace("#", str(number)) for number in range(count))


def work(event):
    def handle(payload):
        return engine.handle(agent_named("claude").parse(payload, {}), Policy())

    with closing(Store(None)) as store, cProfile.Profile() as profile:
        engine = Engine(store, NoDisk("/home/dev"))
        handle(password_read())
        profile.clear()
        outcome = handle(event)
    assert "guardhook failed" not in outcome.notice + outcome.decision.reason
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("kind", EVENTS)
def test_work_grows_in_step_with_the_text(kind):
    ratios = {}
    for unit in COMMANDS if kind == "command" else TEXTS:
        count = 30 if kind == "command" else 3_000 // len(unit)
        _, usual, large = (work(EVENTS[kind](repeated(unit, count * times))) for times in (1, 1, 10))
        ratios[unit] = large / usual
    assert {unit: ratio for unit, ratio in ratios.items() if ratio > 15} == {}
