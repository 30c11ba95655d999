"""Tells a development database from one that others depend on."""

import re

from msgspec.structs import replace

from guardhook.effects.model import UNKNOWN, Data
from guardhook.effects.programs.addresses import is_loopback
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.handlers.wrappers import shell_escapes
from guardhook.effects.programs.rows import Role
from guardhook.effects.programs.values import COMPUTED, texts

_PRODUCTION = re.compile(r"(?:^|[=._])(?:prod|production|live)$", re.IGNORECASE)


def configured(call: Call) -> None:
    """An address that comes whole from the environment or a file, as `$DATABASE_URL` does, is the user's own set-up."""
    shell_escapes(call)
    for role in (Role.ADDRESS, Role.URL):
        spelled = [address for address in call.role(role) if address.text != UNKNOWN or address.downloads]
        if len(spelled) < len(call.role(role)):
            call.roles[role] = spelled
            call.row = replace(call.row, service="database")


def beyond_development(call: Call) -> Data | None:
    """The row applies only if the command names another machine or the production environment."""
    if not all(map(is_loopback, texts(call.role(Role.ADDRESS)))):
        configured(call)
        return None
    settings = [value for name, value in call.variables.items() if name.endswith(("_ENV", "_ENVIRONMENT", "_MODULE"))]
    if any(_PRODUCTION.search(text[-200:]) for text in texts([*settings, *call.words[1:]])):
        call.row = replace(call.row, service="production database")
        return None
    return COMPUTED
