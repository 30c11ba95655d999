"""Where the text that a call brings back comes from."""

from collections.abc import Iterable

from msgspec.structs import replace

from guardhook.content.paths import PathKind, services_of_path
from guardhook.content.places import place_of
from guardhook.content.secrets import secret_name, services_of_name
from guardhook.disk import has_glob, inside
from guardhook.effects.model import Contact, Data, Effects, Read
from guardhook.engine.confidential import declared_argument, declared_path
from guardhook.engine.scene import Scene
from guardhook.engine.vouching import trusted
from guardhook.events import Call, Delegate, Fetch, Question, Search, Service, TaskOutput
from guardhook.patterns import lazy_pattern
from guardhook.policy.lookup import distrusts, tool_policy
from guardhook.session.journal import Mark, Origin
from guardhook.session.provenance import naming_of_place
from guardhook.session.readings import Source

_CONFIDENTIAL = "read a confidential file"
_NAMES_SOMETHING = lazy_pattern(r"\w[.@]\w")
_PRIVATE_HOST = lazy_pattern(r"[^.]*|[\d.]+|.*\.(?:internal|local|lan|corp|intranet|home\.arpa)")


def outside(downloads: Iterable[str]) -> list[str]:
    """The places or services, other than this machine, that something came from."""
    found = []
    for address in downloads:
        place = place_of(address) if "." in address or ":" in address or "localhost" in address else None
        if not (place and place.loopback):
            found.append(place.key if place else address)
    return found


def source_of_call(scene: Scene, call: Call, effects: Effects) -> Source:
    request, output = call.request, effects.output
    read = [effect.path for effect in effects.items if isinstance(effect, Read)]
    source = source_of_files(scene, output.files, read)
    origin, names = source.origin, outside(output.downloads)
    if names or (isinstance(request, TaskOutput) and scene.session.state.background_outsider):
        origin = Origin.OUTSIDER
    elif isinstance(request, Delegate | Question):
        origin = Origin.AGENT  # in answering a question the person picks among the agent's words
    distrusted = distrusts(scene.policy, call.tool)
    if distrusted is not None and (distrusted or origin is Origin.OUTSIDER):
        origin = Origin.OUTSIDER if distrusted else Origin.WORKSPACE
    if isinstance(request, Service) and declared_argument(scene, call.arguments):
        source = replace(source, confidential=_CONFIDENTIAL, level="restricted")
    credential, services = _printed_credential(output)
    contacts = [effect for effect in effects.items if isinstance(effect, Contact)]
    anonymous = bool(names and contacts) and not any(
        c.auth != Data() or c.body != Data() or c.service for c in contacts
    )
    credential = source.credential or credential
    # A place hands out only what came from it alone, and not what the same command printed of this machine's.
    sender = names[:1] if not (output.files or output.variables or output.credentials) else []
    open_to_all = isinstance(request, Fetch) or (anonymous and bool(sender) and not output.computed)
    return Source(
        origin,
        "".join(sender),
        public=isinstance(request, Search)
        or (open_to_all and all(_on_the_internet(scene, a) for a in output.downloads)),
        records=isinstance(request, Service) or (bool(names) and not anonymous and not isinstance(request, Search)),
        instructions=source.instructions,
        credential=credential,
        shows_credential=source.shows_credential or bool(services) or bool(credential and not source.credential),
        services=(*source.services, *services, *(name for name in sender if not _chosen(scene, name))),
        forgeable=source.forgeable or bool(_NAMES_SOMETHING.search(output.text)) or isinstance(request, Delegate),
        confidential=source.confidential,
        level=tool_policy(scene.policy, call.tool).confidentiality or source.level,
    )


def _on_the_internet(scene: Scene, address: str) -> bool:
    place = place_of(address)
    return place is not None and not (trusted(scene, place) or _PRIVATE_HOST.fullmatch(place.host))


def _chosen(scene: Scene, name: str) -> bool:
    place = place_of(name)
    return place is not None and bool(naming_of_place(scene.session, place).chosen)


def source_of_files(scene: Scene, shown: Iterable[str], read: Iterable[str] = ()) -> Source:
    """`shown` reach the model; the others were only used."""
    shown = tuple(shown)
    origins, instructions, services = set(), bool(shown), list[str]()
    credential, shows_credential, confidential, steered = "", False, "", False
    for path in dict.fromkeys((*shown, *read)):
        kinds, label = scene.kinds(path), scene.labels.of(path)
        inner = scene.labels.within(path).values()
        if any(each.confidential for each in (label, *inner)) or declared_path(scene, path):
            confidential = _CONFIDENTIAL
        if PathKind.CREDENTIAL in kinds or (label.secret and not label.written):
            credential = "read a credential file"
            shows_credential |= path in shown
            services += services_of_path(path, scene.disk.home)
        if path in shown:
            steered |= label.steered
            foreign = bool(label.downloaded) or PathKind.DEPENDENCY in kinds
            # One download somewhere in the project does not make every search of the project an outsider's.
            foreign |= not inside(scene.project, path.partition("*")[0]) and any(each.downloaded for each in inner)
            foreign |= PathKind.RELAYED in kinds and scene.has(Mark.UNTRUSTED)
            origins.add(Origin.OUTSIDER if foreign else Origin.AGENT if label.written else Origin.WORKSPACE)
            instructions &= PathKind.INSTRUCTIONS in kinds and not foreign and not has_glob(path)
    origin = next((origin for origin in (Origin.OUTSIDER, Origin.AGENT) if origin in origins), Origin.WORKSPACE)
    return Source(
        origin,
        instructions=instructions,
        credential=credential,
        shows_credential=shows_credential,
        services=tuple(services),
        forgeable=steered,
        confidential=confidential,
        level="restricted" if confidential else "public",
    )


def _printed_credential(output: Data) -> tuple[str, list[str]]:
    names = [name for name in output.variables if secret_name(name)]
    services = [service for credential in output.credentials for service in credential.services]
    services += [service for name in names for service in services_of_name(name)]
    if "*" in output.variables:
        return "printed the environment", services
    return "printed a credential" if names or output.credentials else "", services
