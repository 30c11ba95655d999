"""The format of a row of program knowledge. docs/programs.md explains it with examples."""

from enum import Enum

from msgspec import Struct

from guardhook.effects.model import Act


class Role(str, Enum):
    """What a program does with an operand, an option's value or its standard input."""

    VALUE = "value"  # nothing that matters
    SWITCH = "switch"  # an option with no value or, beside another role, only with a glued one
    TEXT = "text"  # it becomes part of the output
    FOLDER = "folder"  # the program works in this folder
    SETTING = "setting"  # NAME=VALUE, or an inherited NAME, for the command that is wrapped

    READ = "read"  # a file whose content goes to the output; "-" is standard input
    LOAD = "load"  # a file that is read, but not shown
    WRITE = "write"  # a file that gets the output in place of standard output
    APPEND = "append"
    EDIT = "edit"  # a file that is changed in place
    TOUCH = "touch"  # only its mode, owner or times change, or it is a new folder
    DELETE = "delete"
    DELETE_TREE = "delete_tree"
    SOURCE = "source"  # of a copy: a local path, `host:path` or `scheme://...`
    DESTINATION = "destination"

    ADDRESS = "address"  # a URL or a host; it replaces the row's `service`
    URL = "url"  # an address if it has a scheme or `host=`, or is unresolved; otherwise a target
    PROXY = "proxy"  # one more place that gets all that is sent
    BODY = "body"  # text that is sent
    UPLOAD = "upload"  # a file that is sent; "-" is standard input
    DATA = "data"  # sent text, where `@f`, `name=@f`, `name=<f`, `file://f` and `fileb://f` stand for a file
    HEADER = "header"  # authentication or body, by its name
    AUTH = "auth"  # text that is presented to authenticate
    KEY = "key"  # a file that is presented to authenticate
    TARGET = "target"  # what is acted on
    RECIPIENT = "recipient"
    PACKAGE = "package"  # a target; a URL or `github:owner/name` is a contact of its own; a local path is neither

    COMMAND = "command"  # this operand and all after it are a command that runs here
    REMOTE_COMMAND = "remote_command"  # the same on another machine: it is sent, with standard input
    SHELL = "shell"  # shell code that runs here
    CODE = "code"  # code in the row's `language`
    SCRIPT = "script"  # a file of code that is run; the operands after it are its own
    TEST = "test"  # a file of code that a test runner is given; followed if a session wrote it
    ARTIFACT = "artifact"  # a program, a package or a source tree that is run or built; it counts if it was downloaded
    PACKAGE_SCRIPT = "package_script"  # the name of a script in package.json
    MAKE_TARGET = "make_target"


class Output(str, Enum):
    """What a program prints, or puts in its `write` files."""

    CONTENT = "content"  # its `read` files, `text` arguments and standard input, however transformed
    DECODED = "decoded"  # the same, through a decoder
    SUMMARY = "summary"  # counts, names or status lines: none of the content
    DOWNLOAD = "download"  # outsider content from the place that it contacts
    CREDENTIAL = "credential"  # a secret that belongs to `hosts`
    ENVIRONMENT = "environment"  # every variable


class Case(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """One way to call a program. The first of `cases` whose conditions all hold is laid over its parent.

    `options` and `harmless` add to the parent's; any other field that is set replaces the parent's.
    """

    # Conditions.
    command: str = ""  # the next operands: "s3 rm|rb", "* delete-*"; "**" is any number of words
    when: str = ""  # one of these options is given: "-f --force --method=DELETE --output=json*"
    unless: str = ""  # none of these is
    matches: str = ""  # a regular expression (RE2, any case) found in the arguments or in standard input
    remote: bool = False  # an address is given, and it is not this machine

    # How to read the arguments.
    options: dict[Role, str] = {}  # those with a value; "$NAME" is a variable, "*" every other long option
    operands: tuple[str, ...] | None = None  # roles in order, after `command`; one may repeat: "read...", "load+body"
    implied: dict[Role, str] = {}  # the value of a role that no argument fills: { package_script = "test" }
    stdin: Role | None = None  # text (the default), value, body, auth, shell or code
    single_dash: bool | None = None  # `-name` is one option, not the cluster `-n -a -m -e`
    harmless: str = ""  # with one of these options it does nothing; `--help` always counts

    # What it does.
    act: Act | None = None  # with an address or a `service`, it contacts another system
    service: str | None = None  # where the user's own set-up points it; "" for nowhere
    words: tuple[str, ...] | None = None  # verb and object, besides the words that `command` matched
    hazard: str | None = None  # the id of a catalog rule; give `act` too
    output: Output | None = None  # by default a summary if there is an `act`, and otherwise the content
    hosts: tuple[str, ...] | None = None  # that the printed credential belongs to
    language: str | None = None  # of `code` and `script`: shell, python, javascript, ruby, perl, php, powershell
    handler: str | None = None  # built-in code for grammar that a row cannot express, such as "find"

    cases: "tuple[Case, ...]" = ()


class Program(Case, frozen=True, kw_only=True):
    """All that is known about a program."""

    names: tuple[str, ...]  # base names; `python3.12` and `curl.exe` are also looked up as `python` and `curl`
    examples: dict[str, str] = {}  # a command, and its effects in the notation of docs/programs.md
