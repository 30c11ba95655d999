"""Runs commands on paper, and checks their effects against the notation of docs/programs.md."""

from guardhook.disk import NoDisk
from guardhook.effects import model
from guardhook.effects.programs import Programs
from guardhook.effects.shell import shell_effects

CWD = "/project"
HOME = "/home/me"


class Surroundings:
    def __init__(self, code=None, remotes=None, variables=None, disk=None):
        disk = disk or NoDisk(HOME)
        self.home, self.resolve, self.glob = disk.home, disk.resolve, disk.glob
        self.code = {f"{CWD}/{path}": text for path, text in (code or {}).items()}.get
        self.variable = (variables or {}).get
        self._remotes = remotes or {}

    def downloaded(self, path):
        return "/downloaded/" in path + "/"

    def remote(self, folder, name):
        return self._remotes.get(name)


def effects_of(command, programs=None, cwd=CWD, **known):
    return shell_effects(command, cwd, Surroundings(**known), programs or Programs())


def _short(path):
    path = "." if path == CWD else path.removeprefix(CWD + "/")
    return ("~" + path[len(HOME) :] if path.startswith(HOME) else path).replace(model.UNKNOWN, "?")


def _data(data):
    words = [f"file:{_short(path)}" for path in data.files] + [f"var:{name}" for name in data.variables]
    return words + _flags(credential=data.credentials, download=data.downloads, decoded=data.decoded)


def _flags(**flags):
    return [name for name, value in flags.items() if value]


def _words(effect):
    match effect:
        case model.Invoke():
            return ["invoke", *effect.words, *_flags(unknown=not effect.known)]
        case model.Read():
            return ["read", _short(effect.path)]
        case model.Write():
            flags = _flags(append=effect.append, link=effect.link, metadata=effect.metadata)
            return ["write", _short(effect.path), *flags, *_data(effect.data)]
        case model.Delete():
            flags = _flags(recursive=effect.recursive, moved=effect.moved, selective=effect.selective)
            return ["delete", _short(effect.path), *flags]
        case model.Run():
            return ["run", *_data(effect.code)]
        case model.Contact():
            return [
                *("contact", effect.act.value, *effect.address.text.replace(model.UNKNOWN, "?").split()),
                *effect.service.split(),
                *(f"target:{target}" for target in effect.targets),
                *(f"to:{recipient}" for recipient in effect.recipients),
                *(f"word:{word}" for word in effect.words),
                *_flags(auth=effect.auth != model.NOTHING, body=effect.body != model.NOTHING),
                *(f"auth:{_short(path)}" for path in effect.auth.files),
                *_data(effect.address + effect.body),
            ]
        case model.Hazard():
            return ["hazard", effect.rule]
        case model.Stage():
            return ["stage", *map(_short, effect.paths), *_flags(forced=effect.forced)]
        case model.SetRemote():
            return ["remote", effect.name, effect.url]
        case model.Assign():
            return ["assign", effect.name, *_data(effect.data)]
    return ["unparsed"]


def lines_of(effects):
    lines = [_words(effect) + ([f"via:{_short(effect.via)}"] if effect.via else []) for effect in effects.items]
    return [*lines, ["output", *_data(effects.output)]]


def check(command, expected, **known):
    """A word that starts with `!` must not be in the effect."""
    effects = effects_of(command, **known)
    lines = lines_of(effects)
    wanted = [part.split() for part in expected.split(";") if part.strip()]
    shown = f"{command!r} gives: " + "; ".join(" ".join(line) for line in lines)
    for kind, *words in wanted:
        fits = (
            all(w[1:] not in line if w[0] == "!" else w in line for w in words) for line in lines if line[0] == kind
        )
        assert any(fits), f"no `{kind} {' '.join(words)}`. {shown}"
    free = {"invoke", "read"} | (set() if effects.output.downloads or effects.output.credentials else {"output"})
    extra = {line[0] for line in lines} - free - {words[0] for words in wanted}
    assert not extra, f"unexpected {sorted(extra)}. {shown}"
