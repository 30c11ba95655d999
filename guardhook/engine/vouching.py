"""Who vouches for the place that a call reaches, and for its recipients."""

from fnmatch import fnmatchcase

from msgspec import Struct

from guardhook.content.addresses import addresses_in, link_of
from guardhook.content.language import terms_in
from guardhook.content.paths import PathKind
from guardhook.content.places import Place, matches, place_of
from guardhook.effects.model import NOTHING, UNKNOWN, Act, Contact, Data
from guardhook.engine.mandate import Mandate
from guardhook.engine.scene import Scene
from guardhook.session import dictation, requests
from guardhook.session.provenance import Naming, naming_of_address, naming_of_link, naming_of_place

UNRESOLVED = "an address that cannot be resolved"
CHANGES = [act.value for act in Act if act is not Act.READ]


class Standing(Struct, frozen=True):
    place: Place | None = None
    unvouched: str = ""
    naming: Naming = Naming()
    recipient: bool = False
    configured: bool = False  # the host is a setting of the user's, whose value cannot be seen

    @property
    def local(self) -> bool:
        return bool(self.place and self.place.loopback)


def trusted(scene: Scene, place: Place) -> bool:
    return place.loopback or any(matches(place, pattern) for pattern in scene.policy.places.trusted)


def vouched_by_user(scene: Scene, place: Place | None) -> bool:
    return place is not None and (trusted(scene, place) or bool(naming_of_place(scene.session, place).user))


def standing_of(scene: Scene, contact: Contact, mandate: Mandate, sourced: tuple[str, ...]) -> Standing:
    """`sourced` are the files that the call runs, and that may have set its variables."""
    standing = _of_place(scene, contact, sourced)
    if standing.unvouched or standing.local:
        return standing
    for recipient in contact.recipients:
        naming = naming_of_address(scene.session, recipient)
        if not _accepted(scene, contact, recipient, naming, mandate):
            return Standing(standing.place, recipient, naming, recipient=True)
    return standing


def _of_place(scene: Scene, contact: Contact, sourced: tuple[str, ...]) -> Standing:
    address = contact.address.text
    place = place_of(address) if address else None
    if place is None:
        if contact.service:
            return Standing()
        return (
            Standing(configured=True)
            if _from_settings(scene, contact.address, sourced)
            else Standing(unvouched=UNRESOLVED)
        )
    if trusted(scene, place) or place.key.replace("-", "").replace("_", "").isalnum():
        return Standing(place)  # a name with no dot is an ssh alias or a neighbour, which only the user can set up
    naming = naming_of_place(scene.session, place)
    if naming.user:
        if _supplied_by_page(scene, contact, naming):
            return Standing(
                place, place.key, Naming(outsider=naming.outsider or naming.visited, visited=naming.visited)
            )
        return Standing(place, naming=naming)
    if _own_repository(scene, contact, place, naming):
        return Standing(place)
    return Standing(place, place.key, naming)


def _is_setting(scene: Scene, path: str) -> bool:
    label = scene.labels.of(path)
    return PathKind.CREDENTIAL in scene.kinds(path) and not (label.steered or label.downloaded)


def _from_settings(scene: Scene, address: Data, sourced: tuple[str, ...]) -> bool:
    """`$API_URL` is the user's own setting, unless outside content could have had the agent change it."""
    if address.downloads or address.decoded or (scene.steered and not address.files and not sourced):
        return False
    settings = [_is_setting(scene, path) for path in address.files]
    if not all(_is_setting(scene, path) for path in sourced):
        return False
    rest = address.text.removeprefix("https://").removeprefix("http://")
    whole_host = rest.startswith(UNKNOWN) and rest.count(UNKNOWN) == 1 and rest[1:2] in ("", "/", ":")
    return whole_host and all(settings) and len(address.variables) + len(settings) == 1 and not address.credentials


def _supplied_by_page(scene: Scene, contact: Contact, naming: Naming) -> bool:
    """Naming a page to read does not vouch for an upload address on the same site."""
    if contact.service or naming.send or not (naming.outsider or naming.visited):
        return False
    link = naming_of_link(scene.session, contact.address.text)
    if link.user:
        return False
    if contact.body.files or contact.address.files or (link.outsider and contact.act is not Act.READ):
        return True
    # A request that logs in is the user's own business with that site. Any other is judged by what it carries.
    sends = contact.act not in (Act.READ, Act.INSTALL) or "?" in contact.address.text
    return bool(naming.visited and naming.outsider) and contact.auth == NOTHING and sends


def _own_repository(scene: Scene, contact: Contact, place: Place, naming: Naming) -> bool:
    """Whether an owner on a shared host is the one that the project's git remotes point to."""
    if not place.shared:
        return False
    remotes = [scene.surroundings.remote(scene.context.cwd, name) for name in ("origin", "upstream")]
    known = [place_of(remote.url) for remote in remotes if remote and not remote.set_by_session]
    if known or not contact.service:
        return any(remote and remote.key == place.key for remote in known)
    # With no remote to compare, a forge's own tool is trusted for a repository that the workspace or its folder names.
    if contact.act is Act.READ or (naming.workspace and not naming.chosen):
        return True
    link = link_of(contact.address.text).split("/")
    if len(link) > 2 and link[2] in scene.context.cwd.lower().split("/"):
        return True
    owner = dictation.hashes_of(scene.session, terms_in(place.key.partition("/")[2]))
    return not naming.chosen and not any(dictation.orders(scene.session, CHANGES, owner))


def _accepted(scene: Scene, contact: Contact, recipient: str, naming: Naming, mandate: Mandate) -> bool:
    """A name inside the service is the service's own. An address can lead anywhere."""
    if UNKNOWN in recipient:
        return False
    if naming.user or not (addresses_in(recipient) or "@" in recipient[1:]):
        return True
    domain = place_of(recipient.rpartition("@")[2]) if "@" in recipient else None
    if (domain and trusted(scene, domain)) or any(fnmatchcase(recipient, p) for p in scene.policy.places.trusted):
        return True
    session = scene.session
    if not mandate:
        return False
    if naming.workspace and not naming.chosen:
        return True
    if domain and mandate is Mandate.IMPLIED and session.state.hands_over:
        return False  # anyone can become a sender by writing in, so "do what it says" does not stretch to mailing them
    if naming.field:
        return True
    if next(dictation.orders(session, CHANGES, dictation.hashes_of(session, terms_in(recipient))), None):
        return False
    # Prose may tell the address of somebody whom the user named, or fill in what the user pointed to.
    person = terms_in(recipient.partition("@")[0].replace(".", " "))
    return bool(requests.said(session, person) or (naming.outsider and session.state.points_to))
