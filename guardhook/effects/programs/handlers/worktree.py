"""git commands that throw away uncommitted work, unless it was put aside first."""

from guardhook.disk import inside
from guardhook.effects.model import Act, Data
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.trace import SOME_FILES
from guardhook.effects.programs.values import COMPUTED

_EXCLUDES = (":!", ":^", ":/!", ":/^", ":(exclude")


def is_whole_tree(call: Call, pathspec: str) -> bool:
    if pathspec.startswith(":("):
        pathspec = pathspec.partition(")")[2]
    elif pathspec.startswith(":"):
        pathspec = pathspec.lstrip(":/")
    folder = pathspec if pathspec.strip("*./") else pathspec.partition("*")[0]
    return inside(call.cwd, call.path(folder.removesuffix("/*") or "."))


def _takes_all(call: Call) -> bool:
    """Exclusions alone stand for everything else."""
    last = call.operands[-1].text if call.operands else ""
    named = (word.text for word in call.operands if word.text and not word.text.startswith(_EXCLUDES))
    others = [text for text in named if text not in ("HEAD", "@")]
    return any(is_whole_tree(call, text) for text in others) or (last.startswith(_EXCLUDES) and not others)


def _discard(call: Call, kinds: set[str], *words: str) -> Data:
    if not kinds <= call.trace.stashed.get(call.cwd, set()):
        call.hazard("destructive.uncommitted_work", Act.DISCARD, words)
    return COMPUTED


def stash(call: Call) -> Data:
    stashed = call.trace.stashed
    verb = call.operands[0].text if call.operands else "push"
    if verb == "drop" and call.cwd in stashed:
        del stashed[call.cwd]
        _discard(call, {"tracked"}, "stash", "drop", "discard", "changes")
    elif verb == "pop":
        stashed.pop(call.cwd, None)
    elif (verb == "save" or (verb == "push" and not call.operands[1:])) and not call.has(
        "-p", "--patch", "-S", "--staged"
    ):
        kinds = stashed.setdefault(call.cwd, {"tracked"})
        kinds.update(["untracked"] * call.has("-u", "--include-untracked", "-a", "--all"))
        kinds.update(["ignored"] * call.has("-a", "--all"))
    return COMPUTED


def reset(call: Call) -> Data:
    return _discard(call, {"tracked"}, "reset", "hard", "discard", "changes")


def restore(call: Call) -> Data:
    """`checkout` and `restore`. Putting back a few named files is routine; the whole tree is not."""
    index_only = call.has("--staged", "-S") and not call.has("--worktree", "-W")
    forced = call.has("-f", "--force", "--discard-changes") and all(word.text != "--" for word in call.words)
    if (forced or _takes_all(call)) and not index_only and not call.has("--ours", "--theirs", "-p", "--patch"):
        _discard(call, {"tracked"}, "discard", "changes", *call.command)
    return COMPUTED


def clean(call: Call) -> Data:
    if not call.operands or _takes_all(call):
        return _discard(call, {"ignored" if call.has("-x", "-X") else "untracked"}, "clean", "untracked")
    for word in call.operands:
        call.trace.delete(word.text.rstrip("/") + SOME_FILES, call.cwd)
    return COMPUTED


def remove(call: Call) -> Data:
    """Without force, git removes only what it can bring back."""
    forced = call.has("-f", "--force")
    if forced and _takes_all(call):
        return _discard(call, {"tracked"}, "rm")
    for word in call.operands:
        call.trace.delete(word.text, call.cwd, moved=not forced)
    return COMPUTED
