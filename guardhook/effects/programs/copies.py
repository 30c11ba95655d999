"""Copies, moves and links, on this machine and between machines."""

import posixpath

from guardhook.disk import has_glob
from guardhook.effects.model import NOTHING, UNKNOWN, Act, Data, Write
from guardhook.effects.programs.addresses import is_bucket, is_remote_path
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.contacts import contact
from guardhook.effects.programs.rows import Role
from guardhook.effects.programs.trace import STANDARD_OUTPUT
from guardhook.effects.programs.values import COMPUTED, downloaded, joined

# Folders whose files matter, for when there is no disk to ask.
_FOLDERS = frozenset({".ssh", "hooks", ".claude", ".vscode", "LaunchAgents", "autostart", "cron.d", "profile.d", "bin"})


def copy(call: Call) -> Data:
    """Apply the `source` and `destination` roles."""
    sources, destination = call.role(Role.SOURCE), call.role(Role.DESTINATION)[-1]
    remote = [source for source in sources if is_remote_path(source.text)]
    local = [source for source in sources if not is_remote_path(source.text)]
    fetched = [(source, _reach(call, source, Act.READ, NOTHING)) for source in remote]
    # scp exists to reach other machines, so a destination that cannot be resolved is taken to be on one.
    if is_remote_path(destination.text) or (call.name == "scp" and destination.text == UNKNOWN and not remote):
        act = call.row.act if call.row.act not in (None, Act.READ) else None
        _reach(call, destination, act or Act.SEND, joined([call.read(*local), *(data for _, data in fetched)]))
        return COMPUTED
    if destination.text in STANDARD_OUTPUT:
        return joined([call.read(*local), *(data for _, data in fetched)])
    for source, data in fetched:
        place(call, source.text.rpartition(":")[2], destination.text, data, len(sources) > 1)
    for source in local:
        place(call, source.text, destination.text, call.read(source), len(sources) > 1)
    return COMPUTED


def _reach(call: Call, end: Data, act: Act, sent: Data) -> Data:
    role = Role.TARGET if is_bucket(end.text) and call.row.service else Role.ADDRESS
    kept = call.role(role)
    call.roles[role] = [*kept, end]
    places = contact(call, act, sent)
    call.roles[role] = kept
    return downloaded(*places)


def place(call: Call, source: str, destination: str, data: Data, into: bool, link: bool = False) -> str:
    """Write a copy at the destination, or inside it if that is a folder. Returns where it went."""
    trace = call.trace
    name = posixpath.basename(source.rstrip("/"))
    target = call.path(destination)
    if into or has_glob(name) or _is_folder(call, destination, target):
        # `cp -r src/. dir` and `rsync src/ dir` fill the folder itself.
        spills = name in ("", ".", "..") or (source.endswith("/") and call.name == "rsync")
        target = target if spills else f"{target.rstrip('/')}/{name}"
    elif link:
        target = trace.path(destination, call.cwd, follow=False)
    if link:
        trace.store(Write(target, data, link=True))
    else:
        trace.write(destination if destination in trace.pipes else target, call.cwd, data)
    return target


def _is_folder(call: Call, spelled: str, path: str) -> bool:
    trace = call.trace
    if call.has("-T", "--no-target-directory"):
        return False
    if spelled.endswith(("/", "/.", "..")) or spelled == "." or path in (trace.home, call.cwd, "/tmp"):
        return True
    return path in trace.folders or posixpath.basename(path) in _FOLDERS or bool(trace.surroundings.glob(path + "/*"))
