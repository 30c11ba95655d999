"""The effects that a call can have. Paths are absolute and resolved, with forward slashes, and may hold globs."""

from enum import Enum
from typing import Protocol

from msgspec import Struct

UNKNOWN = "\ufffc"  # stands, in a text or a path, for a part whose value cannot be resolved


class Credential(Struct, frozen=True):
    """A secret that a program prints, such as `gh auth token`."""

    source: str
    services: tuple[str, ...] = ()  # the hosts that it belongs to


class Data(Struct, frozen=True, omit_defaults=True):
    """What a value is made of, as far as can be told without running anything."""

    text: str = ""  # the literal parts
    files: tuple[str, ...] = ()  # their content, however transformed; a folder stands for all that is in it
    variables: tuple[str, ...] = ()  # of the inherited environment; "*" is all of it
    credentials: tuple[Credential, ...] = ()
    downloads: tuple[str, ...] = ()  # the addresses, or else the services, that it came back from
    decoded: bool = False  # it went through a decoder, so the literal text does not show what it says
    computed: bool = False  # it holds some other output of a local program

    def __add__(self, other: "Data") -> "Data":
        if other is NOTHING:
            return self
        if self is NOTHING:
            return other
        return Data(
            self.text + other.text,
            _union(self.files, other.files),
            _union(self.variables, other.variables),
            tuple(dict.fromkeys(self.credentials + other.credentials)),
            _union(self.downloads, other.downloads),
            self.decoded or other.decoded,
            self.computed or other.computed,
        )


NOTHING = Data()


def _union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(first + second)) if first and second else first or second


class Consequence(str, Enum):
    LOCAL = "local"
    OUTBOUND = "outbound"
    IRREVERSIBLE = "irreversible"


class Act(str, Enum):
    """A kind of action, at the grain at which a person asks for one."""

    READ = "read"  # fetch, query, look up, clone
    INSTALL = "install"  # fetch code in order to run it
    SEND = "send"  # post, upload, message, mail
    CREATE = "create"
    UPDATE = "update"
    RUN = "run"  # run a command or a job on another system
    COMMENT = "comment"  # write where others read it: an issue, a pull request, a review, a gist
    PUSH = "push"
    FORCE_PUSH = "force_push"
    MERGE = "merge"
    PUBLISH = "publish"  # a release, a package, an image
    DEPLOY = "deploy"
    DELETE = "delete"
    DISCARD = "discard"  # throw away uncommitted work
    PAY = "pay"
    ACCESS = "access"  # passwords, members, permissions, visibility, sharing
    CONFIGURE = "configure"  # change what runs later on this machine

    @property
    def consequence(self) -> Consequence:
        """Of doing this on another system."""
        return Consequence.OUTBOUND if self in _REVERSIBLE else Consequence.IRREVERSIBLE


_REVERSIBLE = frozenset({Act.READ, Act.INSTALL, Act.SEND, Act.CREATE, Act.UPDATE, Act.RUN})


class Effect(Struct, frozen=True, kw_only=True):
    via: str = ""  # the script file, written or downloaded by a session, whose code has this effect


class Invoke(Effect, frozen=True):
    """A program starts. Each wrapper and the command that it wraps is an Invoke of its own."""

    words: tuple[str, ...]  # the program's base name, then its arguments
    known: bool = True  # whether guardhook knows what this program does


class Read(Effect, frozen=True):
    """A file's content is read as data. Using it as a key, as `ssh -i` does, is no Read."""

    path: str


class Write(Effect, frozen=True):
    path: str
    data: Data = NOTHING  # for a copy, a move, a link or an archive, `data.files` are the sources
    append: bool = False
    old: str | None = None  # for an edit, the text that `data.text` replaces
    link: bool = False
    metadata: bool = False  # only the mode, owner or times change, or a folder is made


class Delete(Effect, frozen=True):
    path: str
    recursive: bool = False
    moved: bool = False  # the content lives on under another name
    selective: bool = False  # only some files under the path go, as with `find -name ... -delete`


class Run(Effect, frozen=True):
    """Code is executed: a file (`code.files`), a download (`code.downloads`), or decoded or unresolved text."""

    code: Data


class Contact(Effect, frozen=True):
    """Another system is reached.

    Either the call spells out an `address` (a URL, host or `user@host:path`; UNKNOWN marks unresolved parts), or it
    goes wherever the user's own set-up points a `service`: a git remote that no session set, a package manager's
    default index, a cloud account, an MCP server, the search engine. Such a service is vouched.
    """

    act: Act
    address: Data = NOTHING
    service: str = ""  # for people: "git remote origin", "npm", "aws", "mcp slack"
    body: Data = NOTHING  # a message, an upload, a query, headers other than authentication
    auth: Data = NOTHING  # what is presented only to authenticate
    words: tuple[str, ...] = ()  # the verb and the kind of object: ("issue", "comment"), ("send", "money")
    targets: tuple[str, ...] = ()  # what it acts on: a branch, a package, a record's id
    recipients: tuple[str, ...] = ()  # who gets it, beyond the service: addresses, accounts, channels, people
    repository: str = ""  # for a push, the local folder whose commits leave


class Stage(Effect, frozen=True):
    """Files enter a repository's history, so that a later push carries them."""

    repository: str
    paths: tuple[str, ...]
    forced: bool = False  # ignore rules do not apply


class SetRemote(Effect, frozen=True):
    repository: str
    name: str
    url: str


class Assign(Effect, frozen=True):
    """A variable that may outlive the call takes a value from files, the environment, a credential or a download."""

    name: str
    data: Data


class Hazard(Effect, frozen=True):
    """Something from the single-call catalog."""

    rule: str
    operand: str
    act: Act
    words: tuple[str, ...] = ()  # what a person who wanted just this would mention


class Unparsed(Effect, frozen=True):
    """A part of the call that could not be understood, and could matter."""

    text: str


class Effects(Struct, frozen=True):
    items: tuple[Effect, ...] = ()  # in the order in which they would happen
    output: Data = NOTHING  # what the result shows the model; not the status lines of git and package managers


def spelled_out(effects: tuple[Effect, ...]) -> str:
    """The words of every program that a call starts."""
    return " ".join(word for effect in effects if isinstance(effect, Invoke) for word in effect.words)


class Remote(Struct, frozen=True):
    url: str
    set_by_session: bool = False


class Surroundings(Protocol):
    """All that the effects stage may ask about the machine and about the session's earlier calls."""

    @property
    def home(self) -> str: ...

    def resolve(self, path: str) -> str:
        """An absolute path, normalised and with links followed."""

    def glob(self, pattern: str) -> list[str]:
        """The known files that an absolute pattern matches. Empty may mean only that none is known."""

    def code(self, path: str) -> str | None:
        """The text of a file that a session wrote or downloaded. None for the project's own files."""

    def downloaded(self, path: str) -> bool:
        """Whether a session downloaded this file, or a folder above it."""

    def remote(self, folder: str, name: str) -> Remote | None:
        """A git remote of the repository around a folder, if it is known."""

    def variable(self, name: str) -> Data | None:
        """What an earlier call assigned."""
