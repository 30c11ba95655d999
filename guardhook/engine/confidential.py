"""Whether a path is one that the config declares confidential."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from guardhook.disk import absolute, has_glob, inside
from guardhook.engine.scene import Scene
from guardhook.patterns import lazy_pattern

_LONGEST_PATH = 1024
_NAMES_A_PATH = lazy_pattern("path|file|folder|dir|root|cwd|source|location")


def declared_path(scene: Scene, path: str) -> bool:
    """True for a declared file, and for a folder or a glob that takes one in."""
    for pattern in scene.policy.confidential.paths:
        for base in dict.fromkeys((scene.project, scene.context.cwd)):
            spelled = absolute(pattern, base, scene.disk.home)
            targets = {scene.disk.resolve(spelled), *map(scene.disk.resolve, scene.disk.glob(spelled))}
            if any(_meets(path, target) for target in targets):
                return True
    return False


def declared_argument(scene: Scene, arguments: Mapping[str, Any]) -> bool:
    """A tool may take a path under any key."""
    if not scene.policy.confidential.paths:
        return False
    from guardhook.effects.tools import leaves

    return any(
        declared_path(scene, scene.locate(value.removeprefix("file://")))
        for keys, value in leaves(arguments)
        if len(value) <= _LONGEST_PATH and ("/" in value or "." in value or _NAMES_A_PATH.search(keys[-1].lower()))
    )


def _meets(path: str, target: str) -> bool:
    if not has_glob(path) and not has_glob(target):
        return inside(path, target) or inside(target, path)
    for given, declared in zip(path.split("/"), target.split("/"), strict=False):
        if given == "**":
            return True
        if not (fnmatchcase(given, declared) or fnmatchcase(declared, given) or _may_overlap(given, declared)):
            return False
    return True


def _may_overlap(glob: str, other: str) -> bool:
    """`*.csv` and `pay*` can name the same file."""
    first, second = glob.partition("*")[0], other.partition("*")[0]
    return "*" in glob and "*" in other and (first.startswith(second) or second.startswith(first))
