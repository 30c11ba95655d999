"""Between the client's plain tuples and the hook's types."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from guardhook.agents import Reply
from guardhook.hook import Invocation

if TYPE_CHECKING:
    from guardhook.client import Answer, Request


def invocation_of(request: "Request") -> Invocation:
    options, variables, event_id, _, data = request
    environ = {os.fsdecode(name): os.fsdecode(value) for name, value in variables.items()}
    config, state = (Path(options[name]) if name in options else None for name in ("--config", "--state-dir"))
    return Invocation(
        options.get("--agent", "claude"), config, state, environ if os.name == "posix" else os.environ, event_id, data
    )


def answer_of(reply: Reply) -> "Answer":
    return reply.stdout.encode("utf-8", "replace"), reply.stderr.encode("utf-8", "replace"), reply.code
