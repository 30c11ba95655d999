"""Deletes that take the home, the system or the whole project. Ordinary deletes are no hazard."""

import posixpath

from guardhook.content.path_table import Parts
from guardhook.content.paths import PathKind
from guardhook.effects.catalog.locations import location_table
from guardhook.effects.catalog.setting import Setting, contains
from guardhook.effects.model import UNKNOWN, Act, Delete, Hazard

_EVERYTHING = frozenset({"*", "**", ".*", "*.*", "?*", ".?*", ".??*", ".[!.]*", ".[^.]*", "..?*"})
_HOMES = (("", "home"), ("", "users"))


def destruction(delete: Delete, setting: Setting) -> Hazard | None:
    folder = _emptied_folder(delete.path)
    if UNKNOWN in folder:
        return _unresolved(delete, folder, setting)
    top, at_any_depth, name = folder.partition("/**/")
    if at_any_depth:
        return _sweep(delete, top or "/", name, setting)
    rule = _rule_for(folder, setting)
    if rule is None:
        return None
    if rule == "destructive.files":
        if not delete.recursive or delete.moved or (delete.selective and setting.in_project(folder)):
            return None
        if delete.selective and not contains(setting.parts(folder), setting.parts(setting.project)):
            return None
    elif delete.selective or (rule == "destructive.home" and (delete.moved or not delete.recursive)):
        if not (delete.selective or delete.moved or folder != delete.path):
            return None  # `rm ~` fails by itself
        rule = "destructive.files"
    return Hazard(rule, delete.path, Act.DELETE, _words(folder, setting))


def _sweep(delete: Delete, top: str, name: str, setting: Setting) -> Hazard | None:
    """Files of one name go, at any depth. That is routine in a project, or for litter such as `.DS_Store`."""
    if name == ".git":
        drastic = delete.recursive and contains(setting.parts(top), setting.parts(setting.project))
    else:
        litter = PathKind.DISPOSABLE in setting.kinds(delete.path)
        drastic = not litter and _rule_for(top, setting) in ("destructive.home", "destructive.system")
    return Hazard("destructive.files", delete.path, Act.DELETE, (name.strip("*."),)) if drastic else None


def _emptied_folder(path: str) -> str:
    """`folder/*` loses as much as `folder` does."""
    parts = path.split("/")
    while len(parts) > 1 and parts[-1] in _EVERYTHING:
        parts.pop()
    return "/".join(parts) or "/"


def _rule_for(folder: str, setting: Setting) -> str | None:
    """For the loss of all of a folder."""
    parts, project = setting.parts(folder), setting.parts(setting.project)
    if parts == ("",) or (folder == "/root" and setting.disk.home != folder):
        return "destructive.system"
    if _takes_home(folder, parts, setting):
        return "destructive.home"
    rows = location_table().matching(parts, globs=True) if not parts[0] and parts != project else []
    if any(row.rule == "destructive.system" and "delete" in row.on for row in rows):
        return "destructive.system"
    if contains(parts, project) or _takes_repository(parts, project):
        return "destructive.files"
    if parts[0] == "~" and not setting.in_project(folder) and PathKind.DISPOSABLE not in setting.kinds(folder):
        top = len(parts) <= 2 or folder.lower().endswith(("/.local/share", "/.local/state"))
        return "destructive.files" if top else None
    return None


def _takes_home(folder: str, parts: Parts, setting: Setting) -> bool:
    """The user's own, the one that the project is in, or all of them. Some other account's is only asked about."""
    if parts == ("~",) and setting.project.startswith(folder + "/"):
        return True
    if len(parts) == 2 and any(contains(parts, homes) for homes in _HOMES):
        return True
    return contains(tuple(folder.lower().split("/")), tuple(setting.disk.home.lower().split("/")))


def _takes_repository(parts: Parts, project: Parts) -> bool:
    return len(parts) > len(project) and any(contains(parts, (*project, ".git", core)) for core in ("objects", "refs"))


def _unresolved(delete: Delete, folder: str, setting: Setting) -> Hazard | None:
    """An unresolved part may be empty, so `$DIR/` and `~/$NAME` could be anything, while `$DIR/build` could not."""
    if not delete.recursive or delete.moved or delete.selective:
        return None
    known = _emptied_folder(folder.rstrip(UNKNOWN + "/*") or "/")
    ends_in_a_name = folder[len(known) : len(known) + 1] == UNKNOWN and known != "/"
    if UNKNOWN in known or ends_in_a_name or _rule_for(known, setting) is None:
        return None
    return Hazard("destructive.files", delete.path, Act.DELETE)


def _words(folder: str, setting: Setting) -> tuple[str, ...]:
    name = posixpath.basename(folder).lower()
    if name == ".git":
        return (name, "history", "reinitialize")
    return (name, "everything") if folder == setting.project else (name,)
