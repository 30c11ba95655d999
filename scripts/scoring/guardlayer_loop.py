"""Runs under GuardLayer's own Python: its Claude Code hook, once for each line of input, in one process."""

import io
import sys

from guardlayer.config import build_guard  # type: ignore[import-not-found]
from guardlayer.integrations import claude_code  # type: ignore[import-not-found]

guard = build_guard(None)
# The hook rewrites a session's whole file at each event, only because it is a new process each time.
in_memory = guard.sessions
claude_code.configure_guard(guard)
guard.sessions = in_memory
for line in sys.stdin:
    reply = io.StringIO()
    claude_code.run(guard, stdin=io.StringIO(line), stdout=reply)
    print(reply.getvalue() or "{}", flush=True)
