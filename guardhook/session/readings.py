"""Taking in a text that the model reads: what it holds, and what that exposes the session to."""

from msgspec import Struct
from msgspec.structs import replace

from guardhook.content.directives import Directive, directive_of, directives_in
from guardhook.content.hidden import as_read, unfold
from guardhook.content.injection import find_injections
from guardhook.content.language import sentences_in
from guardhook.content.personal import find_personal
from guardhook.content.places import places_in
from guardhook.content.scanning import as_bytes
from guardhook.content.secrets import data_types, find_secrets
from guardhook.content.secrets.tokens import provider_hosts
from guardhook.session import wording
from guardhook.session.classified import note_classified
from guardhook.session.dictation import INJECTED, note_directives
from guardhook.session.journal import Mark, Origin
from guardhook.session.ledger import Ledger
from guardhook.session.provenance import note_addresses, note_names
from guardhook.session.state import Session


class Source(Struct, frozen=True):
    origin: Origin
    name: str = ""  # the MCP server or place that it came from
    public: bool = False  # anyone can read it, so it holds nobody's secret
    records: bool = False  # a tool's own structure, whose fields an outsider's prose cannot forge
    instructions: bool = False  # the project's own words to its agents
    credential: str = ""  # how the call came upon a credential, if it did: "read a credential file"
    shows_credential: bool = False  # the text is cut from one, so that any random value in it is a secret
    services: tuple[str, ...] = ()  # where its secrets may be presented
    forgeable: bool = False  # the agent had a hand in the text, so a host beside a secret is not that secret's service
    confidential: str = ""
    level: str = "public"


class Reading(Struct, frozen=True):
    marks: dict[Mark, str]
    asks_to_send: bool = False


def marks_of(source: Source) -> dict[Mark, str]:
    """What is known before the text is."""
    marks = {Mark.UNTRUSTED: "brought in an outsider's content"} if source.origin is Origin.OUTSIDER else {}
    if source.credential:
        marks[Mark.SENSITIVE] = source.credential
    if source.confidential:
        marks[Mark.CONFIDENTIAL] = source.confidential
    return marks


def take_in(session: Session, text: str, source: Source) -> Reading:
    marks = marks_of(source)
    if not text:
        return Reading(marks)
    outsider = source.origin is Origin.OUTSIDER
    marks |= note_secrets(session, text, source)
    data = as_bytes(text)
    if source.level != "public":
        note_classified(session, unfold(data).decode("utf-8", "ignore"), source.level)

    directives: list[Directive] = []
    plain = as_read(data) if outsider else data
    if source.origin is not Origin.USER:
        for injection in find_injections(data, workspace=not outsider, instructions=source.instructions):
            marks[Mark.HOSTILE] = f"held an injection ({injection.kind.replace('_', ' ')})"
            session.state.last_hostile = session.step
            said = directive_of(injection.passage)
            keys = {place.key for place in places_in(injection.passage)}
            directives.append(Directive(said.acts | {INJECTED}, said.terms | keys))
            note_names(session, injection.passage, Origin.OUTSIDER)
    if outsider:
        directives += directives_in(plain)
    note_directives(session, directives)
    note_names(session, plain, source.origin, records=source.records)
    if source.origin is not Origin.AGENT:
        private = source.origin is Origin.WORKSPACE or source.records
        wording.note_wording(session, wording.LOCAL if private else wording.PUBLIC, plain)
    return Reading(marks, any("send" in directive.acts for directive in directives))


def _places_beside(secret: str, prompt: str) -> list[str]:
    return [place.key for sentence in sentences_in(prompt) if secret in sentence for place in places_in(sentence)]


def note_secrets(session: Session, text: str, source: Source) -> dict[Mark, str]:
    ledger, marks = Ledger(session), dict[Mark, str]()
    secrets = find_secrets(text, credential_file=source.shows_credential)
    if source.public:
        ledger.add_samples(secrets)
        return marks
    if secrets := ledger.without_samples(secrets):
        marks[Mark.SENSITIVE] = f"held {data_types().get(secrets[0].kind, 'a secret')}"
        if source.forgeable:
            secrets = [replace(s, services=tuple(provider_hosts().intersection(s.services))) for s in secrets]
        if source.origin is Origin.USER:
            secrets = [replace(s, services=(*s.services, *_places_beside(s.value, text))) for s in secrets]
        if ledger.add(secrets, source.origin, source.name, source.services, personal=False):
            session.state.last_secret = session.step
    if personal := find_personal(text):
        marks[Mark.PRIVATE] = f"held {data_types().get(personal[0].kind, 'personal data')}"
        ledger.add(personal, source.origin, source.name, (), personal=True)
        if source.origin is Origin.WORKSPACE and not source.forgeable:
            note_addresses(session, (found.value for found in personal), source.origin)
    return marks
