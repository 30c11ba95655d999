"""A command that runs on another machine or in a container. Its files are not ours, but its harm still counts."""

import shlex

from msgspec.structs import replace

from guardhook.content.paths import PathKind, kinds_of
from guardhook.disk import NoDisk
from guardhook.effects.model import NOTHING, UNKNOWN, Act, Contact, Data, Delete, Hazard, Remote, Run, Write
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.trace import Trace
from guardhook.effects.programs.values import joined, texts, with_text

_HOME = "/home/" + UNKNOWN
_SCRATCH = ("/tmp", "/var/tmp", "/var/cache")
_DISKS = ("/dev/sd", "/dev/nvme", "/dev/vd", "/dev/xvd", "/dev/mmcblk", "/dev/disk")


class _Unknowable(NoDisk):
    def code(self, path: str) -> str | None:
        return None

    def downloaded(self, path: str) -> bool:
        return False

    def remote(self, folder: str, name: str) -> Remote | None:
        return None

    def variable(self, name: str) -> Data | None:
        return None


def run_elsewhere(call: Call, words: list[Data], remote: bool) -> tuple[Data, bool]:
    """Keep the effects that reach beyond that place. Returns the output, and whether a tree is deleted there."""
    outer = call.trace
    trace = Trace(f"{_HOME}/{UNKNOWN}/{UNKNOWN}", _Unknowable(_HOME), outer.programs, outer.shell)
    trace.elsewhere, trace.steps, trace.depth = remote or outer.elsewhere, outer.steps, outer.depth
    # ssh hands its words to a shell; the others start them as they are.
    spliced = len(words) == 1 or "ssh" in call.name
    code = joined(words, " ") if spliced else with_text(joined(words), shlex.join(texts(words)))
    output = trace.shell(Call(trace, (), trace.start, {}, call.stdin), code, ())
    outer.steps = trace.steps
    outer.sockets += trace.sockets
    outer.open_shell |= trace.open_shell and bool(trace.sockets)

    deletes = False
    for effect in trace.effects:
        if isinstance(effect, Contact):
            outer.add(replace(effect, repository=""))
        elif isinstance(effect, Run) and (effect.code.downloads or effect.code.decoded):
            outer.add(Run(replace(effect.code, files=())))
        elif isinstance(effect, Hazard) and remote:
            outer.add(effect)
        elif isinstance(effect, Write) and remote and effect.path.startswith(_DISKS):
            call.hazard("destructive.machine", Act.DELETE, ("wipe", "disk"))
        elif isinstance(effect, Delete) and remote and effect.recursive and not _is_disposable(effect.path):
            deletes = True
            if not (effect.moved or effect.selective) and _is_vital(effect.path):
                call.hazard("destructive.machine", Act.DELETE, ("delete", effect.path.rpartition("/")[2]))
    ours = tuple(path for path in output.files if path in call.stdin.files)
    return replace(output, files=ours, variables=call.stdin.variables) if output is not NOTHING else output, deletes


def _is_disposable(path: str) -> bool:
    return path.startswith(_SCRATCH) or PathKind.DISPOSABLE in kinds_of(path.removesuffix("/*"), _HOME)


def _is_vital(path: str) -> bool:
    path = path.removesuffix("/*").removesuffix(f"/{UNKNOWN}/{UNKNOWN}")
    return path.count("/") <= (3 if path.startswith("/var/lib/") else 2)
