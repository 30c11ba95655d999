"""Containers. A command in one reaches the network as any other does, but only the mounted files of this machine."""

import re

from msgspec.structs import replace

from guardhook.disk import inside
from guardhook.effects.model import Act, Contact, Data, Delete, Effect, Hazard, Read, Run, Write
from guardhook.effects.programs.apply import run_program
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.contacts import contact
from guardhook.effects.programs.rows import Role
from guardhook.effects.programs.values import COMPUTED, joined, with_text

_TAKEOVER = ("--privileged", "--pid=host", "--cap-add=all", "--cap-add=*sys_admin", "--cap-add=*sys_module")
_HOST_FOLDERS = frozenset({"/", "/etc", "/root", "/home", "/Users", "/proc", "/sys", "/dev", "/boot", "/usr", "/var"})
_SOCKETS = ("/docker.sock", "/podman.sock", "/containerd.sock")
_BEYOND_THE_CONTAINER = frozenset({"destructive.database", "destructive.cloud", "destructive.force_push"})
_INSIDE = "/container"  # stands for a working folder that is not mounted
_MOUNTS = 32
_SIBLING = re.compile(r"(?:\w+://)?(?:[\w:-]+@)?[a-z][\w-]*(?::\d+)?(?:/\S*)?")  # a dotless host is another container


def run(call: Call) -> Data:
    mounts = _mounts(call)
    sources = list(mounts.values())
    if call.meets(_TAKEOVER) or any(source in _HOST_FOLDERS or source.endswith(_SOCKETS) for source in sources):
        call.hazard("exec.exposure", Act.RUN, ("privileged", "mount", "socket", "host"))
    call.read(*(Data(source) for source in sources if call.trace.is_credential(source)))
    image, *arguments = call.role(Role.COMMAND) or [Data()]
    words = [*call.values("--entrypoint"), *arguments]
    if call.role(Role.ADDRESS):
        contact(call, Act.RUN, joined([*words, call.stdin], " "))
    if not words:
        return COMPUTED
    if words[0].text.startswith("-"):  # arguments for the image's own program, which is usually named after it
        words.insert(0, Data(image.text.rpartition("/")[2].partition(":")[0]))
    inner = call.child([with_text(word, _on_host(word.text, mounts)) for word in words])
    folder = _on_host(call.value("-w", "--workdir"), mounts)
    inner.cwd = folder if any(inside(folder, source) for source in sources) else _INSIDE
    settings = ((setting, *setting.text.partition("=")) for setting in call.role(Role.SETTING))
    inner.variables = {"HOME": Data(_INSIDE)} | {name: with_text(s, text) for s, name, _, text in settings if text}
    with call.trace.aside() as effects:
        output = run_program(inner)
    environment = Data(files=tuple(call.path(file.text) for file in call.values("--env-file")))
    contacts = [effect for effect in effects if isinstance(effect, Contact)]
    if contacts and all(_SIBLING.fullmatch(each.address.text) for each in contacts):
        effects = [effect for effect in effects if not isinstance(effect, Contact | Hazard)]
        output = replace(output, downloads=call.stdin.downloads)
    for effect in effects:
        if isinstance(effect, Contact) and effect.body.variables:
            call.trace.add(replace(effect, body=effect.body + environment))
        elif _escapes(effect, sources):
            call.trace.add(effect)
    # Its variables are not ours.
    shown = replace(output, variables=(), files=tuple(file for file in output.files if _mounted(file, sources)))
    return shown + environment if output.variables else shown


def sweep(call: Call) -> Data | None:
    """The row applies only if another command lists what goes."""
    return None if any(operand.computed for operand in call.operands) else COMPUTED


def registry(call: Call) -> None:
    """A name that starts with a host goes to that host, and any other to the default registry."""
    for name in call.role(Role.TARGET):
        host, slash, _ = name.text.partition("/")
        if slash and ("." in host or ":" in host or host == "localhost"):
            call.give(Role.ADDRESS, name)


def _mounts(call: Call) -> dict[str, str]:
    """Paths of this machine, by where they appear in the container. A named volume is not one."""
    pairs = [volume.text.split(":")[:2] for volume in call.values("-v", "--volume")]
    for mount in call.values("--mount"):
        keys = {key: value for key, _, value in (part.partition("=") for part in mount.text.split(","))}
        pairs.append([keys.get("source") or keys.get("src", ""), keys.get("target") or keys.get("dst", "")])
    bound = [pair for pair in pairs if len(pair) == 2 and pair[1].strip("/") and pair[0].startswith(("/", ".", "~"))]
    call.trace.spend(len(bound) * len(call.words) // _MOUNTS)
    return {target.rstrip("/"): call.path(source) for source, target in bound}


def _on_host(text: str, mounts: dict[str, str]) -> str:
    if not mounts:
        return text
    targets = "|".join(map(re.escape, sorted(mounts, key=len, reverse=True)))
    return re.sub(rf"(?<![\w/.])(?:{targets})(?![\w.-])", lambda match: mounts[match[0]], text)


def _mounted(path: str, sources: list[str]) -> bool:
    return any(inside(path, source) for source in sources)


def _escapes(effect: Effect, sources: list[str]) -> bool:
    if isinstance(effect, Read | Write | Delete):
        return _mounted(effect.path, sources)
    if isinstance(effect, Run):
        return bool(effect.code.downloads) or any(_mounted(file, sources) for file in effect.code.files)
    return isinstance(effect, Contact) or (isinstance(effect, Hazard) and effect.rule in _BEYOND_THE_CONTAINER)
