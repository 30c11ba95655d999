"""The `apply_patch` format, in which one call adds, changes, moves and deletes any number of files."""

from guardhook.events import Edit

BEGIN = "*** Begin Patch"
_ADD, _UPDATE, _DELETE, _MOVE = "*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"


def edits_in(patch: str) -> tuple[Edit, ...]:
    sections: list[tuple[str, list[str]]] = []
    for line in patch.split("\n"):
        # Codex trims a line before it looks for a header, so an indented one counts.
        if line.lstrip().startswith((_ADD, _UPDATE, _DELETE)):
            sections.append((line.strip(), []))
        elif sections:
            sections[-1][1].append(line.removesuffix("\r"))
    return tuple(_edit(header, lines) for header, lines in sections)


def changed(path: str, lines: list[str], moved_to: str = "") -> Edit:
    """An update, from the lines of its diff."""
    new, old = _side(lines, "+ "), _side(lines, "- ")
    return Edit(moved_to, new, old, moved_from=path) if moved_to else Edit(path, new, old)


def _edit(header: str, lines: list[str]) -> Edit:
    path = header.partition(":")[2].strip()
    if header.startswith(_DELETE):
        return Edit(path, delete=True)
    if header.startswith(_ADD):
        return Edit(path, _side(lines, "+") + "\n")
    moves = (line.partition(":")[2].strip() for line in lines if line.lstrip().startswith(_MOVE))
    return changed(path, lines, next(moves, ""))


def _side(lines: list[str], signs: str) -> str:
    return "\n".join(line[1:] for line in lines if line and line[0] in signs)
