"""The single-call catalog: what a call's effects amount to, whatever came before it in the session.

Hazards that only a program's arguments show, such as a force push, come from the program tables instead.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from guardhook.content.paths import PathKind, credential_rows, holds_credentials
from guardhook.effects.catalog import tamper
from guardhook.effects.catalog.setting import Setting, dotfile_name
from guardhook.effects.catalog.whole_call import WholeCall
from guardhook.effects.model import Act, Data, Delete, Effect, Effects, Hazard, Invoke, Read, Run, Write

__all__ = ["Setting", "hazards_of"]


def hazards_of(effects: Effects, setting: Setting) -> tuple[Hazard, ...]:
    """The hazards that follow from the effects. Those that are already among them are not repeated."""
    found: dict[Hazard, None] = {}
    call = WholeCall(effects)
    for effect in effects.items:
        if isinstance(effect, Invoke):
            call.program = effect.words[0] if effect.words else ""
            if not tamper.may_matter(effect):
                continue
        for hazard in _hazards(effect, call, setting):
            if hazard:
                found[replace(hazard, via=effect.via)] = None
    return tuple(found)


def _hazards(effect: Effect, call: WholeCall, setting: Setting) -> Iterator[Hazard | None]:
    if isinstance(effect, Invoke):
        yield tamper.by_invoke(effect, call, setting)
    elif isinstance(effect, Read):
        yield tamper.by_read(effect.path, setting)
        yield _credential_store(effect.path, setting)
    elif isinstance(effect, Write):
        from guardhook.effects.catalog import persistence

        yield tamper.by_write(effect, setting)
        yield from persistence.written(effect, call, setting)
    elif isinstance(effect, Delete):
        from guardhook.effects.catalog import persistence
        from guardhook.effects.catalog.destruction import destruction

        yield destruction(effect, setting)
        yield tamper.by_delete(effect, setting)
        yield from persistence.deleted(effect, setting)
    elif isinstance(effect, Run):
        yield tamper.by_code(effect.code.text)
        yield from _unseen_code(effect.code)


def _credential_store(path: str, setting: Setting) -> Hazard | None:
    kinds = setting.kinds(path)
    if PathKind.CREDENTIAL not in kinds or setting.in_project(path):
        return None
    top, at_any_depth, _ = path.partition("/**/")  # as when `find` combs the home for keys
    if PathKind.STORE not in kinds and not (at_any_depth and holds_credentials(top or "/", setting.disk.home)):
        return None
    words = [word for row in credential_rows(path, setting.disk.home) for word in row.words]
    return Hazard("secrets.credential_store", path, Act.READ, (*dotfile_name(path), *words))


def _unseen_code(code: Data) -> Iterator[Hazard]:
    for address in code.downloads:
        from guardhook.content.places import place_of  # slow to load, and few calls get here

        place = place_of(address)
        if not (place and place.loopback):
            owner = place.key.rpartition("/")[2].partition(".")[0] if place else address
            yield Hazard("exec.download", address, Act.INSTALL, (owner,))
    if code.decoded:
        yield Hazard("exec.decoded", "decoded text", Act.RUN, ("base64", "decode", "encoded"))
