"""Following file labels through a call's effects, and remembering what the call leaves behind."""

import posixpath
import time
from functools import cached_property

from msgspec.structs import replace

from guardhook.content.paths import PathKind
from guardhook.content.secrets import data_types, secret_name
from guardhook.disk import has_glob, inside
from guardhook.effects.model import UNKNOWN, Assign, Data, Delete, Effects, Read, SetRemote, Stage, Write, spelled_out
from guardhook.engine.confidential import declared_path
from guardhook.engine.scene import Scene
from guardhook.patterns import lazy_pattern
from guardhook.session.labels import UNLABELLED, Label, lineage

_UNPUSHED = "/.git/unpushed commits"  # the label of this name, in a repository, stands for what a push would carry
_LEAVES_OUT = lazy_pattern(r"(?:exclude|filter|ignore| -x)[ =].{0,200}\.env|exclude-(?:from|vcs)|\.gitignore")
_RUNNABLE = ("", ".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".ps1", ".mk")


class Tracker:
    """The labels as they would be after the call's writes. Nothing is stored until `keep`."""

    def __init__(self, scene: Scene, effects: Effects) -> None:
        self._scene = scene
        self._effects = effects
        self._added: dict[str, Label] = {}
        self._touched = {""}  # the paths in `_added` and the folders above them
        self.made: set[str] = set()
        self._moved = {effect.path for effect in effects.items if isinstance(effect, Delete) and effect.moved}
        for effect in effects.items:
            if isinstance(effect, Write):
                self._write(effect)
            elif isinstance(effect, Stage):
                self._stage(effect)

    def label(self, path: str) -> Label:
        label = self._scene.labels.of(path)
        for name in filter(self._added.__contains__, lineage(path) if self._added else ()):
            label |= self._added[name]
        return label

    def _below(self, path: str) -> dict[str, Label]:
        stem = path.partition("*")[0].rstrip("/")
        candidates = self._added.items() if stem in self._touched else ()
        return self._scene.labels.within(path) | {name: label for name, label in candidates if inside(name, stem)}

    def _add(self, path: str, label: Label) -> None:
        self._added[path] = self._added.get(path, UNLABELLED) | label
        self._touched.update(lineage(path))

    def secret_in_file(self, path: str) -> str:
        """What makes this file, or this folder, a secret, if anything does."""
        scene = self._scene
        if scene.holds_credentials(path):
            return f"the credentials in {scene.quoted(path)}"
        if scene.surroundings.showed_secret(path):
            return f"{scene.quoted(path)}, which holds a secret"
        labels = {path: self.label(path)} | self._below(path)
        named = (name for name, label in labels.items() if label.secret and not name.endswith(_UNPUSHED))
        return next((f"{scene.quoted(name)}, which holds {labels[name].secret}" for name in named), "")

    @cached_property
    def _leaves_files_out(self) -> bool:
        return bool(_LEAVES_OUT.search(spelled_out(self._effects.items)))

    def settings_in_folder(self, folder: str) -> str:
        """The `.env` file that goes along when a whole folder is packed or sent, unless the call leaves files out."""
        scene = self._scene
        if has_glob(folder) or self._leaves_files_out:
            return ""
        found = scene.disk.glob(folder + "/.env*") or filter(scene.surroundings.showed_secret, [folder + "/.env"])
        return next((scene.quoted(name) for name in found if PathKind.CREDENTIAL in scene.kinds(name)), "")

    def secret_in_commits(self, folder: str) -> str:
        return self.label(self._scene.surroundings.repository(folder) + _UNPUSHED).secret

    def _write(self, write: Write) -> None:
        if UNKNOWN in write.path:
            return
        surroundings = self._scene.surroundings
        # What is moved here is still the only copy, unless the session made that too.
        kept = any(
            path in self._moved and not (path in self.made or surroundings.made(path)) for path in write.data.files
        )
        if write.old is None and not (write.append or kept or surroundings.existed(write.path)):
            self.made.add(write.path)
        if not write.metadata:
            label = self._label_of(write.data)
            packed = write.data.files if posixpath.splitext(write.path)[1] else ()
            if settings := next(filter(None, map(self.settings_in_folder, packed)), ""):
                label |= Label(secret=f"a copy of {self._scene.ledger.shown(settings)}")
            self._add(write.path, label)

    def _label_of(self, data: Data) -> Label:
        scene = self._scene
        label = Label(written=True, steered=scene.steered) if data.text else UNLABELLED
        if data.downloads:
            from guardhook.content.places import place_of
            from guardhook.engine.sources import outside
            from guardhook.engine.vouching import vouched_by_user

            if places := outside(data.downloads):
                wanted = all(vouched_by_user(scene, place_of(address)) for address in data.downloads)
                label |= Label(downloaded=scene.ledger.shown(places[0]), wanted=wanted)
        secrets = [known for _, known in scene.ledger.copies_in(data.text, personal=False)]
        if secrets:
            label |= Label(secret=data_types().get(secrets[0].kind, "a secret"))
        elif data.credentials or any(name == "*" or secret_name(name) for name in data.variables):
            label |= Label(secret="a credential")
        for path in data.files:
            for source in (self.label(path), *self._below(path).values()):
                label |= replace(source, code=None)
            if scene.holds_credentials(path) or scene.surroundings.showed_secret(path):
                label |= Label(secret=f"a copy of {scene.ledger.shown(scene.quoted(path))}")
            if declared_path(scene, path):
                label |= Label(confidential=scene.ledger.shown(scene.short(path)))
            label |= Label(code=scene.labels.own(path).code)
        return label

    def _stage(self, stage: Stage) -> None:
        """A credential file counts only if it is named or git is known to take it, as ignore rules usually cover it."""
        scene = self._scene
        for path in stage.paths:
            swept = {name: label for name, label in self._below(path).items() if label.secret and "/.git/" not in name}
            swept |= dict.fromkeys(scene.disk.glob(path + "/.env*"), UNLABELLED)
            found = [
                name
                for name in swept
                if (swept[name].secret or PathKind.CREDENTIAL in scene.kinds(name))
                and (scene.disk.exists(name) or PathKind.CREDENTIAL not in scene.kinds(name) or stage.forced)
                and (stage.forced or not scene.disk.ignored(name))
            ]
            if self.label(path).secret or (PathKind.CREDENTIAL in scene.kinds(path) and not has_glob(path)):
                found.append(path)
            if found:
                secret = f"commits that hold {scene.ledger.shown(scene.quoted(found[0]))}, a file with a secret"
                self._add(scene.surroundings.repository(stage.repository) + _UNPUSHED, Label(secret=secret))

    def keep(self) -> None:
        """Store what the call would leave. It may never run, so no label is taken away yet."""
        scene, surroundings = self._scene, self._scene.surroundings
        for path, added in self._added.items():
            stored = scene.labels.own(path)
            if (label := stored | added) != stored or added.downloaded:
                # A secret in a file's name must not reach the store, so its folder takes the label.
                name = path if scene.ledger.masked(path) == path else posixpath.dirname(path)
                if scene.ledger.masked(name) == name:
                    scene.labels.set(name, replace(label, time=time.time()))
        for path in self.made:
            surroundings.note_made(path)
        for effect in self._effects.items:
            if isinstance(effect, SetRemote):
                surroundings.note_remote(effect)
            elif isinstance(effect, Assign):
                surroundings.note_variable(effect)
            elif isinstance(effect, Write) and effect.link and effect.data.files:
                surroundings.note_link(effect.path, effect.data.files[0])
            elif isinstance(effect, Read) and not scene.disk.exists(effect.path):
                surroundings.note_existing(effect.path)


def settle(scene: Scene, effects: Effects, *, certain: bool) -> None:
    """The call has run. `certain` is for the agent's own file tools, whose success means that every effect happened."""
    written = {name for effect in effects.items if isinstance(effect, Write) for name in lineage(effect.path)}
    for effect in effects.items:
        if isinstance(effect, Delete) and not (
            effect.selective or effect.path in written or scene.disk.exists(effect.path)
        ):
            scene.labels.forget(effect.path)
            scene.surroundings.note_made(effect.path)  # whatever comes to stand there is of this session's making
        if not isinstance(effect, Write) or not effect.data.text:
            continue
        label = stored = scene.labels.own(effect.path)
        if not stored.written:
            continue
        on_disk = scene.disk.exists(effect.path)
        whole = effect.old is None and not effect.append
        if certain and label.secret and (whole or scene.ledger.copies_in(effect.old or "")):
            text = scene.disk.read_text(effect.path) or effect.data.text
            label = label if scene.ledger.copies_in(text, personal=False) else replace(label, secret="")
        if not on_disk and _runnable(effect):
            label = replace(label, code=_code_after(stored.code or "", effect, scene.ledger.masked(effect.data.text)))
        if label != stored:
            scene.labels.set(effect.path, label)


def clear_commits(scene: Scene, folder: str) -> None:
    """A push that was approved has taken them."""
    name = scene.surroundings.repository(folder) + _UNPUSHED
    if scene.labels.own(name).secret:
        scene.labels.set(name, UNLABELLED)


def _runnable(write: Write) -> bool:
    name = posixpath.basename(write.path)
    return posixpath.splitext(name)[1] in _RUNNABLE or name == "package.json" or write.data.text.startswith("#!")


def _code_after(before: str, write: Write, text: str) -> str:
    if write.old and write.old in before:
        return before.replace(write.old, text)
    return text if write.old is None and not write.append else f"{before}\n{text}"
