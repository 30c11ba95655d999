"""Every scenario gets the same replies from one long-lived worker as from a hook that starts afresh for each event."""

import json
import os
import re
from contextlib import closing
from pathlib import Path

import pytest

from guardhook import client, hook, worker
from guardhook.session.store import Store
from guardhook.worker.control import ensure_worker
from guardhook.worker.wire import answer_of, invocation_of
from tests.support.scenarios import HOME, every_scenario


def by_itself(request):
    case = hook.prepare(invocation_of(request))
    with closing(Store(case.state)) as store:
        return answer_of(hook.judge(case, store))


def by_worker(request):
    """A worker that has grown retires, as it may after so many different sessions."""
    state = request[0]["--state-dir"]
    if (answer := client.converse(state, request)) is None:
        ensure_worker(Path(state), late=False)
    return answer or client.converse(state, request)


@pytest.mark.skipif(os.name != "posix", reason="there is no worker without Unix sockets")
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # the worker outlives the call that starts it
def test_all_scenarios(tmp_path, monkeypatch):
    def replies(answer, state, scenario):
        options = {"--config": str(config), "--state-dir": str(state)}
        for event in scenario.events:
            output, *rest = answer(
                (options, {b"HOME": HOME.encode()}, os.urandom(8).hex(), 0, json.dumps(event).encode())
            )
            yield re.sub(rb"\b[0-9a-f]{8}\b", b"HOLD", output), *rest

    monkeypatch.setattr(client, "PICKUP_SECONDS", 30)
    config, warm, held = tmp_path / "config.toml", tmp_path / "warm", 0
    warm.mkdir()
    ensure_worker(warm, late=False)
    try:
        for scenario in every_scenario():
            config.write_text(scenario.config)
            expected = list(replies(by_itself, tmp_path / "alone", scenario))
            assert list(replies(by_worker, warm, scenario)) == expected, scenario.name
            held += any(b"permissionDecision" in output for output, *_ in expected)
    finally:
        worker.stop(warm)
    assert held > 50
