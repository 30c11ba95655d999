"""Between the client's plain tuples and the hook's types."""

import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from guardhook.agents import Reply
from guardhook.hook import HOME_VARIABLE, Invocation

if TYPE_CHECKING:
    from guardhook.client import Answer, Request

# A worker gets the same paths with every event, and a Path keeps what it has worked out.
_path = lru_cache(maxsize=8)(Path)


def invocation_of(request: "Request") -> Invocation:
    options, variables, event_id, _, data = request
    environ = {os.fsdecode(name): os.fsdecode(value) for name, value in variables.items()}
    config, state = (_path(options[name]) if name in options else None for name in ("--config", "--state-dir"))
    if os.name != "posix":
        environ = dict(os.environ)
    shell_home = environ.get(HOME_VARIABLE, "")
    if "--home" in options:  # a repository can set the variable, but not the registered line
        environ[HOME_VARIABLE] = options["--home"]
    return Invocation(options.get("--agent", "claude"), config, state, environ, event_id, data, shell_home)


def answer_of(reply: Reply) -> "Answer":
    return reply.stdout.encode("utf-8", "replace"), reply.stderr.encode("utf-8", "replace"), reply.code
