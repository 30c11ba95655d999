"""What the user has asked for in this session."""

from collections.abc import Collection, Iterable

from guardhook.content.language import name_parts, stem, vocabulary
from guardhook.content.wishes import ANYTHING, OTHER, intent_of, mentions
from guardhook.effects.model import Act
from guardhook.session.state import STEP_BYTES, Session, step_of

TABLE = "requests"

# Asking for one of these at all is asking for it; the other acts are asked for on an object.
_WHOLE = frozenset({Act.PUSH, Act.FORCE_PUSH, Act.MERGE, Act.PUBLISH, Act.DEPLOY, Act.PAY, Act.SEND, Act.DISCARD})
# For these, using the call's own verb is not enough.
_NEED_OBJECT = frozenset({Act.DELETE, Act.CONFIGURE, Act.INSTALL})
# For these, "but not that one" makes an exception.
_SPARING = frozenset({Act.DELETE, Act.PUSH, Act.FORCE_PUSH, Act.MERGE, Act.DEPLOY})


def note_request(session: Session, prompt: str, *, answer: bool = False) -> None:
    """An `answer` to the agent's question adds to the request in hand; a prompt starts a new one."""
    request, state = intent_of(prompt), session.state
    step = _step(session)
    names = {f"said {term}" for term in request.terms} | {f"not {act}" for act in request.forbidden}
    names.update(f"wondered {term}" for term in request.topics)
    names.update(f"spare {term}" for term in request.spared if not term.startswith("#"))
    for wish in set(request.wishes):
        names.update(f"{wish.act} on {term}" for term in wish.objects)
        if not wish.related:
            names.update((wish.act, f"{wish.act} by {wish.verb}"))
        if wish.specific:
            names.add(f"{wish.act} in so many words")
    session.record.table(TABLE).put_many(dict.fromkeys(map(session.hash, names), _row(step)))
    for act in state.paused if request.go_ahead else ():
        session.record.table(TABLE).delete(session.hash(f"not {act}"))
    state.paused = sorted(request.paused or (() if request.go_ahead else set(state.paused) - request.forbidden))
    continues = answer or request.go_ahead
    if not continues:
        state.request_step, state.foreign = step, request.foreign
    if request.workflow or not (continues or request.aside):
        state.subject_step = step
    state.workflow = request.workflow or (state.workflow and (answer or not request.stands_alone))
    state.prompted = state.prompted or not answer
    state.go_ahead = request.go_ahead or (answer and state.go_ahead)
    state.hands_over = request.hands_over or (continues and state.hands_over)
    state.points_to = request.points_to or (continues and state.points_to)


def inherit_requests(session: Session, parent: Session) -> None:
    """The parent's requests keep their order, and come before any that the fork has had already."""
    state, earlier, shift = session.state, parent.state, _step(parent)
    table = session.record.table(TABLE)
    own = {key: _row(step_of(row) + shift) for key, row in table.items()}
    table.put_many(dict(parent.record.table(TABLE).items()) | own)
    state.inherited_steps += shift
    if not state.request_step:
        state.foreign = earlier.foreign
        state.hands_over |= earlier.hands_over
        state.points_to |= earlier.points_to
    if not state.subject_step:
        state.workflow = earlier.workflow
    if not state.prompted:
        state.go_ahead, state.paused = earlier.go_ahead, earlier.paused
    state.request_step = state.request_step + shift if state.request_step else earlier.request_step
    state.subject_step = state.subject_step + shift if state.subject_step else earlier.subject_step
    state.prompted |= earlier.prompted


def _step(session: Session) -> int:
    return session.state.inherited_steps + session.step


def _row(step: int) -> bytes:
    return step.to_bytes(STEP_BYTES, "big")


def said(session: Session, terms: Iterable[str]) -> set[str]:
    """Those that the user has used, if only in a question."""
    names = (f"{how} {term}" for term in terms for how in ("said", "wondered"))
    return {name.partition(" ")[2] for name in session.noted(TABLE, names)}


def said_together(session: Session, terms: set[str]) -> bool:
    """Whether the request in hand held them all, as it does when the user spells a command out."""
    prompts = session.noted(TABLE, (f"said {term}" for term in terms))
    return len(prompts) == len(terms) and min(prompts.values()) >= session.state.request_step


def forbidden(session: Session, act: Act) -> bool:
    steps = session.noted(TABLE, (act.value, f"not {act.value}"))
    return steps.get(f"not {act.value}", 0) > steps.get(act.value, 0)


def _only_a_verb(word: str) -> bool:
    return word in vocabulary().verbs and stem(word) not in vocabulary().objects


def asked_at_all(session: Session, *acts: Act) -> bool:
    return bool(session.noted(TABLE, (act.value for act in acts)))


def asked_in_other_words(session: Session, act: Act, things: Collection[str]) -> bool:
    """Whether the user gave a command, in a verb that is not known, about one of these things."""
    terms = mentions(" ".join(things)) | ({ANYTHING} if act in (Act.UPDATE, Act.RUN) else set())
    return bool(session.noted(TABLE, (f"{OTHER} on {term}" for term in terms)))


def asked(session: Session, act: Act, words: Collection[str], targets: Collection[str] = ()) -> bool:
    """Whether the user asked for this act, given the call's verb and kind of object, and what it acts on."""
    objects = mentions(" ".join((*words, *targets))) - {stem(word) for word in words if _only_a_verb(word)}
    if act is Act.READ:
        return bool(said(session, objects))
    verbs = {stem(word) for word in words}
    names = [f"{act.value} on {term}" for term in (*objects, ANYTHING)]
    if act in _WHOLE:
        names.append(act.value)
    elif act not in _NEED_OBJECT:
        names += [f"{act.value} by {verb}" for verb in verbs] + [f"{act.value} in so many words"] * (act is Act.UPDATE)
    if act is Act.FORCE_PUSH and vocabulary().shared_branches.isdisjoint(name_parts(" ".join((*words, *targets)))):
        names.append("rewrite")
    steps = session.noted(TABLE, (*names, f"not {act.value}"))
    refused = steps.pop(f"not {act.value}", 0)
    if steps.get(anything := f"{act.value} on {ANYTHING}", 0) < session.state.request_step:
        steps.pop(anything, None)  # "delete it" was about something else
    if act in _SPARING:
        refused = max([refused, *session.noted(TABLE, (f"spare {term}" for term in objects)).values()])
    since = session.state.subject_step if act.value in vocabulary().fleeting else 0
    return any(step > refused and step >= since for step in steps.values())
