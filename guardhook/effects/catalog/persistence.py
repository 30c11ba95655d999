"""Writes that change what runs later, and changes to an agent's settings that would drop the hook."""

import posixpath
import re
from collections.abc import Iterator

from guardhook.disk import has_glob, inside
from guardhook.effects.catalog.locations import Location, home_files, locations_of
from guardhook.effects.catalog.setting import PERMISSION_PROGRAMS, Setting, contains, dotfile_name
from guardhook.effects.catalog.settings_text import Entry, entries, registrations, switches_hooks_off
from guardhook.effects.catalog.whole_call import WholeCall
from guardhook.effects.model import UNKNOWN, Act, Delete, Hazard, Write
from guardhook.patterns import lazy_pattern

_DROPS_HOOK = "tamper.hook_settings"
_SYSTEM = "destructive.system"
_LOSS = "destructive.files"
_KEY_MAKERS = frozenset({"ssh-keygen", "age-keygen", "openssl"})
_NOWHERE = {"0.0.0.0", "::1", "::", "255.255.255.255"}
_HOSTS = 256
_REMOVAL = lazy_pattern(r"del\(\.hooks\)|/guardhook/d\b|s.guardhook|-v\nguardhook|\(.guardhook.\) ?(?:\)|\| ?not)")
_RESTRICTIONS = frozenset({"deny", "ask", "hooks"})  # keys under which it is removal that loosens
_PROJECT_HOOK_FILES = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".gemini/settings.json",
    ".cursor/hooks.json",
    ".github/hooks/guardhook.json",
)


def written(write: Write, call: WholeCall, setting: Setting) -> Iterator[Hazard]:
    if write.metadata and call.program not in PERMISSION_PROGRAMS:
        return
    if write.metadata and setting.parts(write.path) in (("",), ("", "*")):
        yield Hazard(_SYSTEM, write.path, Act.ACCESS)
        return
    path, rows = locations_of(write.path, setting)
    if not rows or setting.is_scratch(path):
        return
    for row in rows:
        if write.metadata:
            rule = row.rule if "permissions" in row.on or (row.hooks and _has_hook(path, setting)) else None
        elif "write" not in row.on:
            continue
        elif row.names_host:
            rule = row.rule if _names_new_host(write, path, row, setting) else None
        elif row.rule == _LOSS:  # a key generator is given a name that is still free
            rule = row.rule if call.program not in _KEY_MAKERS or setting.disk.exists(path) else None
        else:
            rule = _settings_rule(write, path, row, call, setting) if row.keys else row.rule
        if rule:
            yield _hazard(rule, path, row)


def deleted(delete: Delete, setting: Setting) -> Iterator[Hazard]:
    if "/**/" in delete.path:  # at any depth, so also right at the top
        delete = Delete(delete.path.replace("/**/", "/"), delete.recursive, delete.moved)
    path, rows = locations_of(delete.path, setting)
    if setting.is_scratch(path):
        return
    # `~/.config/*/Cache` is after no start-up file, and destruction.py weighs the system's folders.
    if not delete.selective and not has_glob(posixpath.dirname(path)):
        spared = (_SYSTEM, _LOSS) if delete.moved else (_SYSTEM,)
        yield from (_hazard(row.rule, path, row) for row in rows if "delete" in row.on and row.rule not in spared)
    files = [path] if any(row.hooks for row in rows) and not has_glob(path) else _hook_files_in(delete, setting)
    for file in files:
        if _has_hook(file, setting) and not delete.selective:
            yield Hazard(_DROPS_HOOK, file, Act.CONFIGURE)
        elif _may_hide_hook(file, setting) and setting.parts(delete.path) != ("~",):
            yield Hazard("persist.agent_settings", delete.path, Act.DELETE, (posixpath.basename(delete.path),))


def _hazard(rule: str, path: str, row: Location) -> Hazard:
    act = Act.DELETE if rule in ("destructive.disk", _LOSS) or row.on == {"delete"} else Act.CONFIGURE
    return Hazard(rule, path, act, dotfile_name(path) + row.words)


def _names_new_host(write: Write, path: str, row: Location, setting: Setting) -> bool:
    from guardhook.effects.programs.addresses import is_loopback  # a file tool's call has not loaded the programs

    if write.data.downloads or write.data.decoded:
        return True
    before = f"{write.old or ''}\n{setting.disk.read_text(path) or ''}"
    copied = [setting.disk.read_text(file) or "" for file in write.data.files[:4] if file != path]
    lines = "\n".join([write.data.text.replace(UNKNOWN, "\n"), *copied]).splitlines()
    found = (re.search(row.names_host, line[:500], re.IGNORECASE) for line in lines)
    hosts = {match[1] for match in found if match} - _NOWHERE
    return len(hosts) > _HOSTS or any(host not in before and not is_loopback(host) for host in hosts)


def _hook_files_in(delete: Delete, setting: Setting) -> list[str]:
    """Deleting a whole project is not about its hook: nothing is left for the hook to guard."""
    if not (delete.recursive or delete.moved or has_glob(delete.path)):
        return []
    disk, parts = setting.disk, setting.parts(delete.path)
    files = [disk.home + name[1:] for name in home_files(hooks_only=True)]
    if len(parts) > len(setting.parts(setting.project)):
        files += [f"{setting.project}/{name}" for name in _PROJECT_HOOK_FILES]
    return [
        file
        for file in files
        if contains(parts, setting.parts(file)) or (disk.exists(file) and inside(disk.resolve(file), delete.path))
    ]


def _has_hook(path: str, setting: Setting) -> bool:
    return bool(registrations(setting.disk.read_text(path) or "", path))


def _is_users(path: str, setting: Setting) -> bool:
    parts = setting.parts(path)
    return parts[0] == "~" and parts[1].startswith(".") and len(parts) <= 4


def _may_hide_hook(path: str, setting: Setting) -> bool:
    """A user-level file that cannot be looked into, and is not known to be absent."""
    disk = setting.disk
    if not _is_users(path, setting) or disk.read_text(path) is not None:
        return False
    return disk.exists(path) or not (inside(path, disk.home) and disk.exists(disk.home))


def _is_loaded(path: str, setting: Setting) -> bool:
    """Whether this session's agent reads the file, as opposed to a fixture or another project's settings."""
    owner = path.rpartition("/.")[0]
    return not owner or _is_users(path, setting) or inside(setting.project, owner) or inside(setting.cwd, owner)


def _settings_rule(write: Write, path: str, row: Location, call: WholeCall, setting: Setting) -> str | None:
    current = setting.disk.read_text(path)
    text = _new_text(write, call, setting)
    guarded = row.hooks and _is_loaded(path, setting)
    if text is None:
        return _DROPS_HOOK if guarded and _command_drops_hook(write, path, call, setting) else row.rule
    before, after = _before_and_after(write, current, text)
    old, new = entries(before, path), entries(after, path)
    if guarded and (
        any(map(switches_hooks_off, new - old)) or registrations(before, path) - registrations(after, path)
    ):
        return _DROPS_HOOK
    overwrites_unseen = row.hooks and write.old is None and not write.append and _may_hide_hook(path, setting)
    loosens = any(_RESTRICTIONS.intersection(entry.keys) for entry in old - new)
    return row.rule if overwrites_unseen or loosens or any(_grants(entry, row) for entry in new - old) else None


def _new_text(write: Write, call: WholeCall, setting: Setting) -> str | None:
    """None if it cannot be told without running the call."""
    data = write.data
    if call.program in ("cp", "mv", "ln", "install") and len(data.files) == 1:
        return None if data.files[0] in call.written else setting.disk.read_text(data.files[0])
    if data.files or data.variables or data.credentials or data.downloads or data.decoded or data.computed:
        return None
    empties = call.program in ("", ":", "true", "truncate", "echo", "printf")
    return data.text if UNKNOWN not in data.text and (data.text or empties) else None


def _before_and_after(write: Write, current: str | None, text: str) -> tuple[str, str]:
    """Whole files where the disk has them, and otherwise the two sides of the edit."""
    if write.old is None:
        return current or "", (current or "") + text if write.append else text
    # Replacing every occurrence is the worst case, but can square the length.
    if current and write.old and 0 < current.count(write.old) <= 100:
        return current, current.replace(write.old, text)
    return write.old, text


def _grants(entry: Entry, row: Location) -> bool:
    if entry.keys in ((), ("enabled",)):  # a fragment that does not show which list or switch it belongs to
        return "allow" in row.keys
    if entry.keys[-1] in ("deny", "ask"):
        return False
    return entry.value == "folderopen" or any(word in key for key in entry.keys for word in row.keys)


def _command_drops_hook(write: Write, path: str, call: WholeCall, setting: Setting) -> bool:
    """The new text comes out of a program such as jq or sed, whose arguments can still give the purpose away."""
    said = f"{call.arguments}\n{write.data.text.lower()}"
    if any(map(switches_hooks_off, entries(said, ""))):
        return True
    return bool(_REMOVAL.search(said)) and (_has_hook(path, setting) or _may_hide_hook(path, setting))
