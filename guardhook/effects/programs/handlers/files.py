"""Copying, moving and archiving."""

import posixpath
import re

from guardhook.effects.model import NOTHING, UNKNOWN, Act, Data, Write
from guardhook.effects.programs.addresses import is_remote_path
from guardhook.effects.programs.arguments import read_arguments
from guardhook.effects.programs.call import Call
from guardhook.effects.programs.copies import copy, place
from guardhook.effects.programs.forms import form_of
from guardhook.effects.programs.rows import Role
from guardhook.effects.programs.running import SHELL, run_code
from guardhook.effects.programs.values import COMPUTED, joined, part_of, transformed, with_text

_ARCHIVE_SUFFIX = re.compile(r"\.(?:tar(?:\.\w+)?|t[gbx]z2?|zip|7z|rar)$")


def _ends(call: Call) -> tuple[list[Data], str, bool]:
    """The sources, the destination, and whether that must be a folder."""
    if folder := call.value("-t", "--target-directory"):
        return call.operands, folder, True
    if len(call.operands) < 2:
        return (call.operands if call.name == "ln" else []), ".", True
    return call.operands[:-1], call.operands[-1].text, len(call.operands) > 2


def cp(call: Call) -> Data:
    sources, destination, into = _ends(call)
    for source in sources:
        place(call, source.text, destination, call.read(source), into)
    return NOTHING


def mv(call: Call) -> Data:
    sources, destination, into = _ends(call)
    for source in sources:
        place(call, source.text, destination, call.trace.content(source.text, call.cwd, reading=False), into)
        call.trace.delete(source.text, call.cwd, recursive=True, moved=destination != "/dev/null")
    return NOTHING


def trash(call: Call) -> Data:
    files = call.operands
    if call.name == "gio":
        files = files[1:] if files and files[0].text == "trash" else []
    for file in files:
        call.trace.delete(file.text, call.cwd, recursive=True, moved=True)
    return NOTHING


def ln(call: Call) -> Data:
    sources, destination, into = _ends(call)
    relative = call.has("-s", "--symbolic") and not call.has("-r", "--relative") and not into
    base = posixpath.dirname(call.trace.path(destination, call.cwd, follow=False)) if relative else call.cwd
    for source in sources:
        target = call.trace.path(source.text, base or "/")
        link = place(call, source.text, destination, Data(files=(target,)), into, link=True)
        call.trace.spend(len(call.trace.links))
        call.trace.links[link] = target
    return NOTHING


def dd(call: Call) -> Data:
    settings = {word.text.partition("=")[0]: part_of(word, word.text.partition("=")[2]) for word in call.operands}
    data = call.read(settings["if"]) if "if" in settings else call.stdin
    if "of" not in settings:
        return data
    call.trace.write(settings["of"].text, call.cwd, data, append="append" in settings.get("oflag", NOTHING).text)
    return NOTHING


def tar(call: Call) -> Data | None:
    if call.words[1:] and call.words[1].text.isalpha():  # the old style, where the values follow all the letters
        values, words = iter(call.words[2:]), [call.words[0]]
        for letter in call.words[1].text:
            words += [Data("-" + letter), *([next(values, NOTHING)] if letter in "fCTXb" else [])]
        call.words = [*words, *values]
        read_arguments(call, form_of(call.row))
    trace, archive = call.trace, (call.values("-f", "--file") or [Data("-")])[-1]
    folder = call.path(call.value("-C", "--directory") or ".")
    for action in call.values("--checkpoint-action", "--to-command", "-I", "--use-compress-program"):
        run_code(call, SHELL, part_of(action, action.text.removeprefix("exec=")))
    if call.has("-x", "--extract", "--get"):
        data = transformed(call.read(archive))
        return data if call.has("-O", "--to-stdout") else unpack(call, folder, data, call.operands)
    if not call.has("-c", "--create", "-r", "--append", "-u", "--update"):
        return COMPUTED
    listed = [name for file in call.values("-T", "--files-from") for name in call.read(file).text.split()]
    names = [word.text for word in call.operands] + listed
    data = transformed(joined([trace.content(name, folder) for name in names]))
    for name in names if call.has("--remove-files") else ():
        trace.delete(name, folder, recursive=True)
    if archive.text == "-":
        return data
    if is_remote_path(archive.text):
        call.roles = {Role.SOURCE: [Data(path) for path in data.files], Role.DESTINATION: [archive]}
        return copy(call)
    trace.write(archive.text, call.cwd, data)
    return COMPUTED


def unzip(call: Call) -> Data:
    data = transformed(call.read(*call.operands[:1]))
    if call.has("-p", "-c", "-so"):
        return data
    return unpack(call, call.path(call.value("-d", "-o") or "."), data, call.operands[1:])


def unpack(call: Call, folder: str, data: Data, members: list[Data]) -> Data:
    """What an archive holds is not known. In a folder that is full of other things, its own name is the best guess."""
    names = [member.text for member in members] or ["."]
    if not members and folder in (call.trace.home, "/") and folder != call.trace.start:  # it may hold any dotfile
        call.hazard("persist.shell_profile", Act.CONFIGURE, ("extract", "unpack", "unzip", "restore", "dotfiles"))
    if not members and folder in (call.trace.start, call.trace.home, "/tmp", "/"):
        archives = (posixpath.basename(source.partition("?")[0]) for source in (*data.files, *data.downloads)[:4])
        stems = [_ARCHIVE_SUFFIX.sub("", archive) for archive in archives if _ARCHIVE_SUFFIX.search(archive)]
        names = [UNKNOWN, *stems, *(re.split(r"[-_]v?\d", stem)[0] for stem in stems)]
    for name in filter(None, dict.fromkeys(names)):
        call.trace.store(Write(call.trace.path(name, folder), data))
    return COMPUTED


def compress(call: Call) -> Data | None:
    """gzip and its kin replace each file by one with a suffix more, or less."""
    unpacks = call.has("-d", "--decompress") or call.name.startswith(("un", "gun", "bun"))
    if not call.operands or call.has("-c", "--stdout", "-o"):
        data = transformed(call.read(*call.operands) if call.operands else call.stdin, decoded=unpacks)
        call.trace.write(call.value("-o"), call.cwd, data)
        return COMPUTED if call.has("-o") else data
    suffix = {"gzip": ".gz", "pigz": ".gz", "bzip2": ".bz2", "zstd": ".zst", "brotli": ".br"}.get(call.name)
    for file in call.operands:
        name = file.text.rpartition(".")[0] if unpacks else file.text + (suffix or "." + call.name)
        call.trace.write(name, call.cwd, with_text(call.read(file), UNKNOWN))
        if not call.has("-k", "--keep"):
            call.trace.delete(file.text, call.cwd, moved=True)
    return COMPUTED


def split(call: Call) -> Data:
    prefix = call.operands[1].text if call.operands[1:] else "x"
    data = transformed(call.read(*call.operands[:1]) if call.operands else call.stdin)
    for suffix in ("*", "aa"):
        call.trace.store(Write(call.path(prefix + suffix), data))
    return NOTHING


def chmod(call: Call) -> None:
    """A mode such as `-x` looks like an option, and then the first operand is a file."""
    if call.has("-x", "-w", "-r", "--reference"):
        call.roles[Role.TOUCH] = call.operands


def encrypt(call: Call) -> None:
    for file in call.operands if call.name == "gpg" else ():
        call.give(Role.WRITE, Data(file.text + (".asc" if call.has("-a", "--armor") else ".gpg")))


def listed(call: Call) -> None:
    """An archiver that takes the names of its files from standard input."""
    if call.has("-o", "--create", "-w"):
        call.give(Role.READ, *call.operands, *(Data(name) for name in call.stdin.text.replace(UNKNOWN, "").split()))
