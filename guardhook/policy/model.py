"""The policy, shaped as the config file is."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

from guardhook.effects.model import Consequence
from guardhook.verdicts import Action

if TYPE_CHECKING:
    from guardhook.effects.programs import Program
else:
    Program = Any  # few configs have rows, so `layers` imports their type only when there are some

Preset = Literal["observe", "balanced", "strict", "airgap"]
Scope = Literal["consequence", "all"]
Confidentiality = Literal["public", "private", "restricted"]
AllowLists = dict[str, tuple[str, ...]]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the config file."""


class SessionPolicy(Section, frozen=True):
    store: Literal["file", "memory"] = "memory"
    dir: str = ""
    ttl_seconds: Annotated[int, Meta(gt=0)] = 30 * 24 * 3600
    untrusted_tools: tuple[str, ...] = ()
    trusted_tools: tuple[str, ...] = ()
    trifecta_scope: Scope = "consequence"
    after_injection_scope: Scope = "consequence"
    trifecta_on_pii: bool = False
    allow_egress: AllowLists = {}
    quarantine: Literal["off", "hostile", "untrusted"] = "off"


class HookPolicy(Section, frozen=True):
    enforce: bool = True
    on_allow: Literal["defer", "approve"] = "defer"
    worker: bool = True


class PlacesPolicy(Section, frozen=True):
    trusted: tuple[str, ...] = ()


class ConfidentialPolicy(Section, frozen=True):
    paths: tuple[str, ...] = ()
    session: bool = False


class ToolPolicy(Section, frozen=True):
    output: Literal["trusted", "untrusted"] | None = None
    confidentiality: Confidentiality | None = None
    consequence: Consequence | None = None
    accepts_untrusted: bool | None = None
    max_confidentiality: Confidentiality | None = None
    contained: bool | None = None
    arguments: AllowLists = {}


class TaskPolicy(Section, frozen=True):
    tools: tuple[str, ...] = ("*",)
    arguments: dict[str, AllowLists] = {}


class IntentPolicy(Section, frozen=True):
    command: tuple[str, ...] = ()
    timeout_seconds: Annotated[float, Meta(gt=0)] = 10.0


class DecisionsPolicy(Section, frozen=True):
    signers: dict[str, str] = {}  # a name and its OpenSSH public key; if any is listed, only their signatures count


class Policy(Section, frozen=True):
    preset: Preset = "balanced"
    task: str = ""
    extra_tasks: tuple[str, ...] = ()  # profiles that apply as well as `task`; `lookup.active_tasks` gives them all
    session: SessionPolicy = SessionPolicy()
    hook: HookPolicy = HookPolicy()
    rules: dict[str, Action] = {}  # by exact id: globs are expanded as each file is read
    places: PlacesPolicy = PlacesPolicy()
    confidential: ConfidentialPolicy = ConfidentialPolicy()
    tools: dict[str, ToolPolicy] = {}
    tasks: dict[str, TaskPolicy] = {}
    intent: IntentPolicy = IntentPolicy()
    decisions: DecisionsPolicy = DecisionsPolicy()
    programs: tuple[Program, ...] = ()
