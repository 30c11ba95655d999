import pytest

from guardhook.content.personal import find_personal
from tests.support.fake_secrets import marked

CASES = {
    "email": r"""
        Odile,«odile.v+shop@mail.example»,7
        {"body": "Hello\n«ines@site.example»"}
        «ines@site.example».
        noreply@site.example and 7+dev@users.noreply.site.example
        git@forge.example:acme/app.git
        ssh deploy@host.example uptime
        https://dev:word@host.example/
        left-pad@1.3.0 icon@2x.png pkg@4.x.beta
        Author: Dev <dev@site.example>
        From: Dev <«dev@site.example»>
        someone.else@example.com
    """,
    "phone": """
        call «+44 20 7946 0958» today
        «+14155550132»
        «(415) 555-0132» or «415-555-0133»
        phone: «030 9018 2044»
        +2024-01-15 10:30
        x = +3.14159265358
        2024-01-15T10:30:00+0100 1700000000123
        id 9-415-555-0132-7
    """,
    "card": """
        «4539 1488 0343 6467»
        4539 1488 0343 6468
        name,card¶Odile,«4539148803436467»
        offset 4539148803436467
        card 0.4539148803436467
        card 4242 4242 4242 4242
    """,
    "iban": """
        pay «DE89370400440532013000» now
        pay DE89370400440532013001 now
        «BE68 5390 0754 7034» EUR
        «GB29 NWBK 6016 1331 9268 19»
        ZZ89370400440532013000
    """,
}


@pytest.mark.parametrize(
    ("kind", "case"), [(kind, line.strip()) for kind, lines in CASES.items() for line in lines.strip().split("\n")]
)
def test_personal_data(kind, case):
    text, expected = marked(case.replace("¶", "\n"))
    assert [(each.kind, each.value) for each in find_personal(text)] == [(kind, value) for value in expected]
