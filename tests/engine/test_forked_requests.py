import pytest

from guardhook.events import History, Start

PUSH, DELETE = "git push origin fix", "aws s3 rb s3://backups --force"


@pytest.mark.parametrize("linked_late", [False, True])
@pytest.mark.parametrize(
    ("before", "after", "command", "verdict"),
    [
        (["Delete it", "Summarise the guide"], [], DELETE, "ask"),
        (["Summarise the guide", "Delete it"], [], DELETE, "allow"),
        (["Summarise the guide", "Delete it"], ["Summarise the guide"], DELETE, "ask"),
        (["Push it now", "Do not push"], ["yes"], PUSH, "ask"),
        (["Do not push", "Push it now"], [], PUSH, "allow"),
        (["Look", "Look again", "Do not push"], ["Push it now"], PUSH, "allow"),
        (["Look", "Look again", "Push it now"], ["Do not push"], PUSH, "ask"),
        (["/finish"], [], PUSH, "allow"),
        (["/finish"], ["Summarise the guide"], PUSH, "ask"),
    ],
)
def test_a_fork_keeps_the_order_of_requests(machine, before, after, command, verdict, linked_late):
    for prompt in before:
        machine.prompt(prompt)
    machine.ran("WebFetch", "Widgets.", url="https://docs.site.example/guide")
    machine.session, machine.history = "fork", lambda: None if linked_late else History("one")
    machine.handle(Start(machine.context, fresh=False))
    for prompt in after:
        machine.prompt(prompt)
    machine.history = lambda: History("one")
    assert machine.judge(command)[0] == verdict
