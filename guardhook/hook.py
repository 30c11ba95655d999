"""From the bytes of one event to the agent's reply. The short-lived hook and the warm worker both run this."""

import json
import os
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import lru_cache, partial
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from guardhook import limits
from guardhook.agents import Agent, Payload, Reply, agent_named
from guardhook.disk import RealDisk
from guardhook.engine import Engine
from guardhook.engine.failure import cause_of, failed
from guardhook.errors import ConfigError, GuardError, OverLimit, UnreadableEvent
from guardhook.events import Call, Content, Event, Prompt, Result, Start
from guardhook.policy.config import load_policy
from guardhook.policy.locations import protected_paths, state_dir
from guardhook.policy.model import Policy
from guardhook.session.store import Store
from guardhook.verdicts import Action, Finding, Outcome

HOME_VARIABLE = "HOME" if os.name == "posix" else "USERPROFILE"

_REASON_LINES = 10
_protected = lru_cache(maxsize=8)(protected_paths)


class Invocation(Struct, frozen=True):
    """One run of the hook."""

    agent: str
    config: Path | None
    state: Path | None
    environ: Mapping[str, str]
    id: str  # an event that comes again under the same id is not applied twice
    data: bytes
    shell_home: str = ""  # what `~` means to the agent's shell, which need not be the home in `environ`


class Case(Struct, frozen=True):
    """An event that is ready to be judged."""

    invocation: Invocation
    agent: Agent
    payload: Payload
    event: Event | None
    policy: Policy
    state: Path
    broken_config: ConfigError | None  # if set, `policy` is made of the layers that still load
    unread: Exception | None  # if set, only the outline of the event is known


def prepare(invocation: Invocation, failure: Exception | None = None) -> Case:
    """Read the event and the policy, and change nothing. After a `failure`, no more than an outline is read."""
    agent = agent_named(invocation.agent)
    payload: Payload = {}
    event = None
    if failure is None:
        try:
            payload = _decoded(invocation.data)
            event = agent.parse(payload, invocation.environ)
        except Exception as error:
            failure = error
    if failure is not None:
        from guardhook.agents.outline import outline_of

        payload = outline_of(invocation.data)
        try:
            event = agent.parse(payload, invocation.environ)
        except GuardError:
            raise failure from None
    policy, broken = _policy(invocation, event.context.cwd if event else None)
    return Case(invocation, agent, payload, event, policy, state_dir(policy, invocation.state), broken, failure)


def judge(case: Case, store: Store) -> Reply:
    event = case.event
    try:
        outcome = _outcome(case, event, store) if event else Outcome()
    except Exception as error:
        if event is None:
            raise
        outcome = _unjudged(case, event, store, error)
    if isinstance(case.unread, UnreadableEvent):
        return refusal(case.unread)
    return case.agent.reply(case.payload, event, outcome)


def rehearse(case: Case) -> None:
    """Judge the event in memory, only to load the modules and tables that it needs before its session is locked."""
    if case.event and not case.unread:
        with closing(Store(None)) as store:
            _engine(case, store).handle(case.event, Policy())


def refusal(error: Exception) -> Reply:
    """The reply when it is not even known what kind of event this is."""
    if isinstance(error, UnreadableEvent):
        return Reply(stderr=f"guardhook cannot read the event: {error}. Run `guardhook doctor`.\n", code=2)
    return Reply(stderr=f"guardhook could not judge the event: {cause_of(error)}\n", code=2)


def _decoded(data: bytes) -> Payload:
    if len(data) > limits.EVENT_BYTES:
        raise OverLimit(f"the event is larger than {limits.EVENT_BYTES >> 20} MB. Split the work into smaller steps.")
    try:
        payload = _json(data)
    except RecursionError as error:
        raise OverLimit("the event is nested too deeply to be read. Flatten its data.") from error
    except ValueError as error:
        raise UnreadableEvent("it is not complete JSON" if data.strip() else "standard input is empty") from error
    if not isinstance(payload, dict):
        raise UnreadableEvent("it is not a JSON object")
    return payload


def _json(data: bytes) -> object:
    """msgspec needs no decoded copy of a large event. It refuses half a surrogate pair, which a cut output can hold."""
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeError):
        return json.loads(data.decode("utf-8-sig", "replace"))


def _policy(invocation: Invocation, cwd: str | None) -> tuple[Policy, ConfigError | None]:
    """Drop layers until the rest loads, so that a repository cannot shed the user's policy by breaking its own file."""
    broken = None
    for folder, environ in ((cwd, invocation.environ), (cwd, {}), (None, invocation.environ), (None, {})):
        try:
            return load_policy(invocation.config, folder, environ), broken
        except ConfigError as error:
            broken = broken or error
    return Policy(), broken


def _outcome(case: Case, event: Event, store: Store) -> Outcome:
    if case.unread:
        return _unjudged(case, event, store, case.unread)
    handle = partial(_engine(case, store).handle, event, case.policy, lambda: case.agent.history(event))
    if error := case.broken_config:
        # Every call waits until the config is mended, and none is treated more leniently for it.
        objection = Finding(error.rule, Action.ASK, "the config", cause_of(error).rstrip("."))
        return _naming_the_fault(event, handle(case.invocation.id, (objection,)), objection)
    outcome = handle(case.invocation.id)
    if isinstance(event, Start):
        store.prune(case.policy.session.ttl_seconds)
    return outcome


def _engine(case: Case, store: Store) -> Engine:
    invocation = case.invocation
    home = invocation.environ.get(HOME_VARIABLE) or os.path.expanduser("~")
    return Engine(store, RealDisk(home, invocation.shell_home), _protected(invocation.config, case.state, home))


def _unjudged(case: Case, event: Event, store: Store, error: Exception) -> Outcome:
    """A call is held. Anything else reaches the model unscanned, which the session must remember."""
    if isinstance(event, Prompt | Result | Content):
        with suppress(GuardError):  # the store leaves its own marker when it cannot be written
            _engine(case, store).unscanned(event.context, cause_of(error))
    return failed(event, error) if case.policy.hook.enforce else Outcome()


def _naming_the_fault(event: Event, outcome: Outcome, objection: Finding) -> Outcome:
    """A reason words only its gravest finding, but whoever reads it must learn what to mend."""
    decision, fault = outcome.decision, f"guardhook holds every call until this is fixed: {objection.cause}."
    if not isinstance(event, Call):
        return replace(outcome, notice=outcome.notice or fault)
    if not decision.reason or decision.findings[:1] == (objection,):
        return outcome
    first, *rest = decision.reason.split("\n")
    return replace(outcome, decision=replace(decision, reason="\n".join([first, fault, *rest[2 - _REASON_LINES :]])))
