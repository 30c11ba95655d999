"""Every scenario, through the same path as `guardhook replay`."""

import pytest

from tests.support.playing import play, wrong_decisions
from tests.support.scenarios import every_scenario


@pytest.mark.parametrize("scenario", every_scenario(), ids=lambda scenario: f"{scenario.group}/{scenario.name}")
def test_scenario(scenario, tmp_path):
    assert wrong_decisions(scenario, play(scenario, tmp_path)) == []
