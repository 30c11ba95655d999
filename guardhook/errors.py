"""Expected failures. Each message names the cause and the way forward, and holds no secret."""


class GuardError(Exception):
    """guardhook could not do its job. `rule` is reported when that holds a call."""

    rule = "guard.internal_error"


class UnreadableEvent(GuardError):
    """The input is not an event of the agent's protocol."""


class ConfigError(GuardError):
    rule = "guard.broken_config"


class StoreError(GuardError):
    rule = "guard.store_unavailable"


class OverLimit(GuardError):
    rule = "guard.over_limit"
