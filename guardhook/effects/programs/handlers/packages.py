"""What package managers make of an argument, where its form decides."""

import re

from msgspec.structs import replace

from guardhook.effects.model import Act, Data
from guardhook.effects.programs.addresses import is_loopback, package_address
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.contacts import contact
from guardhook.effects.programs.rows import Role
from guardhook.effects.programs.values import COMPUTED, with_text

_FORGE_SHORTHAND = re.compile(r"\w[\w-]*/[\w.-]+(?:#.*)?")
_SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")


def shorthand(call: Call) -> None:
    """To npm, `owner/name` is a repository, not a package in the index."""
    call.roles[Role.PACKAGE] = [
        with_text(package, f"github:{package.text}") if _FORGE_SHORTHAND.fullmatch(package.text) else package
        for package in call.role(Role.PACKAGE)
    ]


def runner(call: Call) -> None:
    """`npx tool` starts the project's own copy. Only a version, an address or `--yes` shows that one is fetched."""
    words = call.role(Role.COMMAND)
    if words and not call.role(Role.PACKAGE) and not words[0].text.startswith((".", "/")):
        spec = words[0].text
        if call.has("-y", "--yes") or "@" in spec[1:] or package_address(spec) or _FORGE_SHORTHAND.fullmatch(spec):
            call.give(Role.PACKAGE, words[0])
        if package_address(spec) or _FORGE_SHORTHAND.fullmatch(spec):
            del call.roles[Role.COMMAND]  # the address does not say which program starts
    shorthand(call)
    if not call.role(Role.PACKAGE) and not call.role(Role.ADDRESS):
        call.row = replace(call.row, service="")


def script_or_program(call: Call) -> None:
    """`yarn NAME` and `bun NAME` run a file, a script in package.json, or an installed program."""
    words = call.roles.pop(Role.COMMAND, [])
    if not words:
        call.give(Role.PACKAGE_SCRIPT, *[Data("install")] * (call.name == "yarn"))
        return
    name = words[0].text
    if name.endswith(_SCRIPT_SUFFIXES) or name == "-":
        call.give(Role.SCRIPT, words[0])
        call.rest = words[1:]
        return
    call.give(Role.PACKAGE_SCRIPT, words[0])
    if len(words) > 1 and call.trace.programs.find(name):
        call.give(Role.COMMAND, *words)


def index(call: Call) -> Data:
    """Later installs look like ones from the default index, so pointing it elsewhere counts as installing there."""
    urls = [word for word in call.words[1:] if "://" in word.text]
    call.roles = {Role.PACKAGE: urls}
    contact(call, Act.INSTALL)
    if not all(is_loopback(package_address(url.text) or "/") for url in urls):
        call.hazard("persist.redirect", Act.CONFIGURE, ("registry", "index", "mirror", "proxy", "repository", "source"))
    return COMPUTED
