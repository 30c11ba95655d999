import pytest

from guardhook.content.randomness import looks_random
from tests.support.fake_secrets import filled


@pytest.mark.parametrize("template", ["<a20>", "<a40>", "<h32>", "<a10>-<a12>"])
def test_generated_strings(template):
    assert sum(looks_random(filled(template, seed)) for seed in range(300)) >= 298


@pytest.mark.parametrize(
    "text", ["getUserAccessToken", "invoice-service-2024-01-15", "PRODUCTION_DATABASE", "x" * 30, "1.2.3.4", ""]
)
def test_written_strings(text):
    assert not looks_random(text)


def test_where_randomness_is_expected_only_words_are_turned_down():
    assert all(looks_random(filled("<u16>", seed), expected=True) for seed in range(300))
    assert not looks_random("configurationDirectory", expected=True)
