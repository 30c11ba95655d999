import subprocess

import pytest

from guardhook.agents.claude import request_of
from guardhook.disk import RealDisk
from guardhook.engine import Engine
from guardhook.events import Call, Context, Prompt, Result
from guardhook.session.store import Store
from tests.support.playing import policy_from


class Machine:
    """A home with a project in it, on the real disk. No judged command is run."""

    def __init__(self, folder):
        self.folder, self.home = folder, folder / "home"
        self.project = self.home / "app"
        self.project.mkdir(parents=True)
        self.store = Store(folder / "state")
        self.configure("")
        self.session, self.calls, self.history = "one", 0, None

    def configure(self, text):
        self.policy = policy_from(text, self.folder)

    @property
    def context(self):
        return Context(self.session, self.project.as_posix(), transcript="t" * bool(self.history))

    def handle(self, event):
        return Engine(self.store, RealDisk(self.home.as_posix())).handle(event, self.policy, self.history)

    def file(self, name, text=""):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def git(self, *words):
        subprocess.run(["git", "-C", self.project, *words], check=True, capture_output=True)

    def prompt(self, text, *mentions):
        return self.handle(Prompt(self.context, text, mentions=mentions))

    def call(self, tool, **arguments):
        self.calls += 1
        return Call(self.context, str(self.calls), tool, arguments, request_of(tool, arguments))

    def ran(self, tool, out="", **arguments):
        call = self.call(tool, **arguments)
        self.handle(call)
        return self.handle(Result(call, out))

    def judge(self, command):
        """The verdict, then the rules that held the call."""
        decision = self.handle(self.call("Bash", command=command)).decision
        return [decision.verdict.value, *dict.fromkeys(f.rule for f in decision.findings if f.action.value != "log")]


@pytest.fixture
def machine(tmp_path):
    made = Machine(tmp_path)
    yield made
    made.store.close()


@pytest.fixture
def key():
    return "ghp_" + "Tq7Lw2Zn9Xc4Vb1Md6Kf3Hg8Js5Pa0YeRu2o"
