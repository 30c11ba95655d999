"""What outside content has told the agent to do."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from guardhook.content.directives import Directive
from guardhook.content.language import kinds_of_object
from guardhook.session.state import STEP_BYTES, Session, step_of

TABLE = "dictation"
INJECTED = "injected"  # stands where an act does, for a whole passage that was found to be an injection


class Order(Struct, frozen=True):
    """A stored directive. It can only be asked whether it holds a term."""

    step: int
    hashes: bytes


def note_directives(session: Session, directives: Sequence[Directive]) -> None:
    if not directives:
        return
    by_act: dict[str, list[bytes]] = {}
    terms = set[str]().union(*(directive.terms for directive in directives))
    terms |= kinds_of_object(terms)
    hash_of = dict(zip(terms, hashes_of(session, terms), strict=True))
    for directive in directives:
        hashes = b" ".join(map(hash_of.__getitem__, directive.terms | kinds_of_object(directive.terms)))
        for act in directive.acts:
            by_act.setdefault(act, []).append(hashes)
    rows = {f"{act} {session.step}": session.row(b"\n".join(orders)) for act, orders in by_act.items()}
    session.record.table(TABLE).put_many(rows)


def hashes_of(session: Session, terms: Iterable[str]) -> list[bytes]:
    return [session.hash(term)[:8].encode() for term in terms]


def orders(session: Session, acts: Iterable[str], naming: Iterable[bytes]) -> Iterator[Order]:
    """The directives to do one of these acts that hold at least one of these hashes."""
    wanted = list(naming)
    for act in acts:
        for _, row in session.record.table(TABLE).items(f"{act} "):
            if any(term in row for term in wanted):
                lines = row[STEP_BYTES:].split(b"\n")
                yield from (Order(step_of(row), line) for line in lines if any(term in line for term in wanted))
