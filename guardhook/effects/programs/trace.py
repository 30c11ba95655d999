"""The effects found so far in one call, and what its earlier commands left behind for the later ones."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guardhook import limits
from guardhook.disk import absolute, has_glob, inside
from guardhook.effects.links import located
from guardhook.effects.model import NOTHING, UNKNOWN, Data, Delete, Effect, Read, Surroundings, Write
from guardhook.effects.programs.catalog import Programs
from guardhook.effects.programs.values import COMPUTED, from_socket, joined, with_text
from guardhook.errors import OverLimit

if TYPE_CHECKING:
    from guardhook.effects.programs.call import Call

# How a search such as `find` spells what it found under a folder.
EVERYTHING = "/**/*"
SOME_FILES = "/**/?*"

STANDARD_INPUT = frozenset({"-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"})
STANDARD_OUTPUT = frozenset({"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"})
_TERMINAL = frozenset({"/dev/stderr", "/dev/tty", "/dev/fd/2", "/dev/stdout", "/dev/fd/1"})
_EMPTY = frozenset({"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/full", "/dev/tty"})
_ORDINARY_MATCHES = 64


class Trace:
    def __init__(
        self,
        cwd: str,
        surroundings: Surroundings,
        programs: Programs,
        shell: Callable[["Call", Data, Sequence[Data]], Data],
    ) -> None:
        self.start = surroundings.resolve(absolute(cwd, "/", surroundings.home))
        self._resolved = {self.start: self.start}
        self.surroundings = surroundings
        self.home = surroundings.home
        self.programs = programs
        self.shell = shell  # runs code in a child shell, with `$0` and the arguments
        self.effects: list[Effect] = []
        self.shown: list[Data] = []  # what reaches the result without passing through standard output
        self.written: dict[str, Data] = {}
        self.folders: set[str] = set()
        self.links: dict[str, str] = {}
        self.pipes: dict[str, Data | Callable[[Data], Data]] = {}  # `<(...)` and `>(...)`, by their /dev/fd name
        self.clipboard = COMPUTED
        self.remotes: dict[str, Data] = {}
        self.scripts: list[str] = []  # the script files being followed, outermost first
        self.tasks: set[tuple[str, str]] = set()  # the package scripts and recipe lines being followed
        self.stashed: dict[str, set[str]] = {}  # by folder: "tracked", "untracked" and "ignored" files
        self.sockets: list[str] = []  # raw connections with other machines
        self.code_inputs: set[str] = set()  # files that are piped into an interpreter, which may be FIFOs
        self.open_shell = False  # a shell is interactive, or takes its commands from a socket
        self.elsewhere = False  # the commands run on another machine
        self.steps = 0
        self.depth = 0

    def add(self, effect: Effect) -> None:
        self.effects.append(replace(effect, via=self.scripts[-1]) if self.scripts and not effect.via else effect)

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > limits.SHELL_STEPS:
            raise OverLimit(f"The command expands to over {limits.SHELL_STEPS:,} steps. Split it into smaller ones.")

    def descend(self) -> None:
        """The caller lowers `depth` again when it is done."""
        self.depth += 1
        if self.depth > limits.SHELL_DEPTH:
            raise OverLimit(f"The command nests more than {limits.SHELL_DEPTH} deep. Write it more simply.")

    @contextmanager
    def aside(self) -> Iterator[list[Effect]]:
        """Collect effects apart from the call's own."""
        kept, self.effects = self.effects, []
        try:
            yield self.effects
        finally:
            self.effects = kept

    def path(self, text: str, cwd: str, follow: bool = True) -> str:
        if follow or text.endswith(("/", "/.", "/..")):
            return located(text, cwd, self.home, self._resolve)
        if "/../" in text:
            above, _, text = text.rpartition("/../")
            cwd, text = self.path(above + "/..", cwd), "./" + text
        path = absolute(text, cwd, self.home)
        folder, slash, name = path.rpartition("/")
        return f"{self._resolve(folder).rstrip('/')}/{name}" if folder and slash else path

    def _resolve(self, path: str) -> str:
        for link, target in self.links.items():
            if path == link or path.startswith(link + "/"):
                path = target + path[len(link) :]
        if path not in self._resolved:
            self._resolved[path] = self.surroundings.resolve(path)
        return self._resolved[path]

    def paths(self, text: str, cwd: str, follow: bool = True) -> list[str]:
        """A path, or a pattern and then the files that it is known to match."""
        if text.endswith((EVERYTHING, SOME_FILES)):
            text = text.rpartition("/**/")[0] + "/"
        path = self.path(text, cwd, follow)
        if not has_glob(text):
            return [path]
        matches = self.surroundings.glob(path)
        self.spend(len(matches) // 100)
        if len(matches) > _ORDINARY_MATCHES:
            # The pattern stands for the bulk; only what a rule would single out has to be listed.
            matches[_ORDINARY_MATCHES:] = filter(self.is_credential, matches[_ORDINARY_MATCHES:])
        return list(dict.fromkeys([path, *(self.path(match, cwd, follow) for match in matches)]))

    def is_credential(self, path: str) -> bool:
        from guardhook.content.paths import PathKind, kinds_of

        return PathKind.CREDENTIAL in kinds_of(path, self.home)

    def content(self, text: str, cwd: str, reading: bool = True) -> Data:
        """What the files of this name hold. Without `reading`, they are only handed on, as a key is."""
        if text in self.pipes:
            piped = self.pipes[text]
            return piped if isinstance(piped, Data) else NOTHING
        if text in _EMPTY or not text:
            return NOTHING
        parts = []
        for path in self.paths(text, cwd):
            if reading:
                self.add(Read(path))
            environment = ("*",) if path.startswith("/proc/") and path.endswith("/environ") else ()
            earlier = self.written.get(path)
            own = Data(UNKNOWN if earlier is None else "", (path,), environment)
            parts.append(own + (earlier or NOTHING))
        return joined(parts)

    def write(self, text: str, cwd: str, data: Data, append: bool = False) -> None:
        if text in self.pipes:
            piped = self.pipes[text]
            self.shown.append(NOTHING if isinstance(piped, Data) else piped(data))
        elif text in _TERMINAL:
            self.shown.append(data)
        elif text and text not in _EMPTY and text != "NUL" and not text.startswith("/dev/fd/"):
            for path in self.paths(text, cwd):
                if path not in _EMPTY:
                    self.store(Write(path, data, append))

    def store(self, write: Write) -> None:
        self.add(write)
        self.open_shell |= write.path in self.code_inputs and from_socket(write.data)
        self.spend(len(write.data.text) >> 12)
        if write.append:
            known = self.written.get(write.path) or Data(self.surroundings.code(write.path) or UNKNOWN + "\n")
            self.spend(len(known.text) >> 16)
            self.written[write.path] = joined([known, write.data])
        elif not write.metadata:
            self.written[write.path] = write.data if write.data.text else with_text(write.data, UNKNOWN)

    def delete(self, text: str, cwd: str, recursive: bool = False, moved: bool = False) -> None:
        if not text:
            return
        found = "/**/" in text
        whole = text.endswith((EVERYTHING, SOME_FILES))
        selective = found and not text.endswith(EVERYTHING)
        # The shell has already expanded every tilde that means the home folder.
        for path in self.paths("./" + text if text[0] == "~" else text, cwd, follow=False):
            self.add(Delete(path, recursive or whole, moved, selective))

    def may_be_downloaded(self, path: str) -> bool:
        self.spend(len(self.written) >> 5)
        copied = any(inside(path, made) for made, data in self.written.items() if data.downloads or data.files)
        return copied or self.surroundings.downloaded(path)

    def code(self, path: str) -> str | None:
        """The text of a file, if this call or a session wrote it."""
        known = self.written.get(path)
        if known is None:
            return self.surroundings.code(path)
        if known.text.startswith(UNKNOWN):  # a copy, or an edit in place
            sources = [text for source in known.files[:8] if (text := self.surroundings.code(source))]
            return "\n".join(sources) or known.text.lstrip(UNKNOWN) or None
        return known.text
