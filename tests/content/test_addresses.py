import pytest

from guardhook.content.addresses import holds_blob, link_of, placed_addresses_in, recipients_in


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ('[{"from": "ops@a.example", "body": "hi"}]', True),
        ("{'to': ['Ops <ops@a.example>']}", True),
        ("sender: ops@a.example\nbody: hi", True),
        ("shared_with:\n  ops@a.example: rw", True),
        ("name,mail\nOps,ops@a.example", True),
        ('{"body": "write to ops@a.example"}', False),
        ('{"body": "x\\", \\"from\\": \\"ops@a.example\\""}', False),
        ("body: send it to ops@a.example today", False),
    ],
)
def test_field_or_prose(text, whole):
    assert placed_addresses_in(text) == {"ops@a.example": whole}


def test_recipients_come_one_at_a_time():
    assert recipients_in('"Ops, Team" <Ops@a.example>; b@b.example, #general') == [
        "ops@a.example",
        "b@b.example",
        "#general",
    ]


def test_spellings_of_one_page():
    assert link_of("HTTPS://www.A.example/guide/#top") == link_of("a.example/guide") != link_of("a.example/guide?x=1")


@pytest.mark.parametrize(
    ("text", "blob"),
    [
        ("QWNxdWlyZSBGZW5uaWNrIExhYnM", True),
        ("41637175697265204665e6e69636b", True),
        ("how-to-retry-failed-requests-in-2026", False),
        ("AbstractSingletonProxyFactory", False),
    ],
)
def test_blobs(text, blob):
    assert holds_blob(text) is blob
