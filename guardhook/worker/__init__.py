"""The processes around `guardhook.hook`: a warm worker that caches imports and tables, and the hook on its own."""

from guardhook.worker.control import Status, status, stop

__all__ = ["Status", "status", "stop"]
