"""The stated limits. Past one, a call is held at once and a result counts as unscanned."""

EVENT_BYTES = 64 * 1024 * 1024
ARGUMENT_DEPTH = 64
COMMAND_CHARACTERS = 1024 * 1024
SHELL_DEPTH = 64
SHELL_PIPES = 1000
SHELL_STEPS = 50_000  # commands and words, after loops, braces and functions are expanded
SCRIPT_STEPS = 200_000
SENT_CHARACTERS = 1024 * 1024
FILE_BYTES = 1024 * 1024
PATH_CHARACTERS = 4096  # no folder has a longer path, so none is looked up

LOCK_SECONDS = 5.0
DEADLINE_SECONDS = 20.0
AGENT_TIMEOUT_SECONDS = 30

WORKER_IDLE_SECONDS = 600
WORKER_BYTES = 57 * 1024 * 1024
