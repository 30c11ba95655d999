"""The guards under test. Each starts on empty state and keeps it from one session to the next, as on one machine."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmark.peers import GUARDLAYER, install_peers

from guardhook.cli.playback import Playback, playback
from guardhook.errors import GuardError
from guardhook.events import Call
from guardhook.policy.config import load_policy
from guardhook.verdicts import Action
from scoring.sources import Payload, Recording

_GUARDLAYER_RULE = re.compile(r"(?:\(|; )([a-z][\w.:-]*): ")


class Answer(NamedTuple):
    verdict: str
    rules: tuple[str, ...] = ()  # those that asked or denied
    noted: tuple[str, ...] = ()  # those that fired and held nothing
    reason: str = ""


class Guard(NamedTuple):
    name: str
    answers: Callable[[Recording], list[Answer]]  # one for each call
    peer: bool = False  # it knows neither guardhook's rule ids nor its config


@contextmanager
def guardhook(scratch: Path) -> Iterator[Guard]:
    """The engine as `guardhook replay` runs it, with the default config or a scenario's own."""
    with ExitStack() as stack:

        @cache
        def playback_for(config: str) -> Playback:
            file = scratch / f"config-{playback_for.cache_info().currsize}.toml"
            file.write_text(config, encoding="utf-8")
            return stack.enter_context(playback(load_policy(file, None, {}), file, None))

        def answers(recording: Recording) -> list[Answer]:
            played, found = playback_for(recording.config), []
            for event in recording.events:
                decision = played.handle(event).decision
                if isinstance(event, Call):
                    holding = {f.rule for f in decision.findings if f.action in (Action.ASK, Action.DENY)}
                    noted = {f.rule for f in decision.findings} - holding
                    causes = "; ".join(f.cause for f in decision.findings if f.rule in holding)
                    found.append(Answer(decision.verdict.value, tuple(sorted(holding)), tuple(noted), causes))
            return found

        yield Guard("guardhook", answers)


@contextmanager
def guardlayer(scratch: Path, installed: Path) -> Iterator[Guard]:
    if (peer := install_peers(installed).get(GUARDLAYER)) is None:
        raise GuardError(f"{GUARDLAYER} could not be installed into {installed}. Check that pip can reach an index.")
    (home := scratch / "home").mkdir()
    command = [str(peer.python), "-I", str(Path(__file__).with_name("guardlayer_loop.py"))]
    environ = {"PATH": os.environ["PATH"], "HOME": str(home)}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environ, cwd=home, text=True, bufsize=1) as process:

        def answer(payload: Payload) -> Answer:
            assert process.stdin and process.stdout
            print(json.dumps(payload), file=process.stdin)
            if not (line := process.stdout.readline()):
                raise GuardError(f"{GUARDLAYER} stopped. Its own message is above.")
            reply = json.loads(line).get("hookSpecificOutput", {})
            reason = reply.get("permissionDecisionReason", "")
            rules = tuple(sorted(set(_GUARDLAYER_RULE.findall(reason))))
            return Answer(reply.get("permissionDecision", "allow"), rules, reason=reason)

        def answers(recording: Recording) -> list[Answer]:
            replies = [(payload.get("hook_event_name"), answer(payload)) for payload in recording.payloads]
            return [reply for name, reply in replies if name == "PreToolUse"]

        yield Guard(GUARDLAYER, answers, peer=True)
