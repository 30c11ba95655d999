"""The one path from an event to an outcome. The hook, `replay`, `check` and the library all take it."""

from guardhook.engine.core import Engine

__all__ = ["Engine"]
