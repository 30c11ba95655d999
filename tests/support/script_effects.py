"""Spells a script's effects in one line, as the examples in guardhook/effects/scripts/apis/*.toml do."""

from guardhook.effects.model import UNKNOWN, Contact, Data, Delete, Effects, Hazard, Invoke, Read, Run, Write
from guardhook.effects.powershell import powershell_effects
from guardhook.effects.scripts import script_effects


class Bare:
    """Surroundings in which nothing is known."""

    home = "/h"

    def resolve(self, path):
        return path

    def glob(self, pattern):
        return []

    def code(self, path):
        return None

    def downloaded(self, path):
        return False

    def remote(self, folder, name):
        return None

    def variable(self, name):
        return None


def echo_shell(command):
    """Records the command line that the script hands to the shell."""
    return Effects((Invoke((command.replace("\n", " && "),)),))


def spelled(language, code):
    if language == "powershell":
        effects = powershell_effects(code, "/p", Bare(), echo_shell)
        return spell(Effects(effects.items[1:], effects.output))
    piped = Data(files=("/p/piped",))
    return spell(script_effects(language, code, "/p", Bare(), echo_shell, piped, (Data("first"),)))


def spell(effects):
    parts = [_effect(effect) for effect in effects.items]
    shown = [origin for origin in _origins(effects.output) if origin != "file:/p/piped" and origin[:5] != "from:"]
    return "; ".join(parts + [f"shows {origin}" for origin in shown]).replace(UNKNOWN, "?")


def _origins(data):
    return [
        *(f"file:{file}" for file in data.files),
        *(f"${name}" for name in data.variables),
        *(f"from:{address}" for address in data.downloads),
        *(["decoded"] if data.decoded else []),
    ]


def _data(data, label=""):
    content = " ".join(_origins(data)) or data.text
    return f" {label}<{content}>" if content else ""


def _effect(effect):
    match effect:
        case Read(path):
            return f"read {path}"
        case Write(path, data):
            verb = "touch" if effect.metadata else "link" if effect.link else "append" if effect.append else "write"
            return f"{verb} {path}{_data(data)}"
        case Delete(path):
            verb = "delete-some" if effect.selective else "delete-tree" if effect.recursive else "delete"
            return f"{'move' if effect.moved else verb} {path}"
        case Contact(act, address, service, body, auth):
            return (
                " ".join([act.name, address.text or service, *_origins(address)]) + _data(body) + _data(auth, "auth ")
            )
        case Run(code):
            return f"run{_data(code)}"
        case Invoke(words):
            return f"shell {' '.join(words)}"
        case Hazard(rule):
            return rule
    return type(effect).__name__.lower()
