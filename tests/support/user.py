"""A person with a fresh HOME, who types guardhook's commands in a project."""

import json
import os
import subprocess
import sys

from guardhook.agents.registrations import settings_file


class User:
    def __init__(self, home, project):
        self.home, self.project = home, project
        for folder in (home / "bin", project):
            folder.mkdir(parents=True, exist_ok=True)
        folders = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(home))
        self.environ = {**folders, "PATH": str(home / "bin"), "SYSTEMROOT": os.environ.get("SYSTEMROOT", "")}

    def run(self, *arguments, status=0):
        command = [sys.executable, "-m", "guardhook", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.project, env=self.environ, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def settings(self, agent="claude", scope="user"):
        return settings_file(agent, scope, self.project, self.environ)

    def configure(self, text):
        """Returns the options that name the config."""
        (self.home / "guard.toml").write_text(text)
        return "--config", self.home / "guard.toml"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
