"""The warm worker: a process that keeps imports and tables loaded between events."""

from guardhook.worker.control import Status, status, stop

__all__ = ["Status", "status", "stop"]
