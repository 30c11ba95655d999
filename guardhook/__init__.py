"""Stops a coding agent from leaking secrets or doing irreversible harm after it reads hostile content."""

TYPE_CHECKING = False  # the hook imports this package on every call, and must not pay for `typing` or the engine
if TYPE_CHECKING:
    from guardhook.errors import GuardError
    from guardhook.library import Guard, Session
    from guardhook.session.journal import Mark
    from guardhook.verdicts import Action, Decision, Finding, Outcome, Verdict

__all__ = ["Action", "Decision", "Finding", "Guard", "GuardError", "Mark", "Outcome", "Session", "Verdict"]

_MODULES = {"Guard": "library", "Session": "library", "GuardError": "errors", "Mark": "session.journal"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'guardhook' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"guardhook.{_MODULES.get(name, 'verdicts')}"), name)
