"""Opening the session, handing the event to its stage, and writing the journal.

Here and in the stages, what only some events need is imported where it is used: a hook with no worker pays for each.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

import msgspec
from msgspec.structs import replace

from guardhook.content.masking import mask_secrets
from guardhook.disk import Disk
from guardhook.effects.calls import effects_of
from guardhook.effects.model import Effects
from guardhook.engine.assessment import assess
from guardhook.engine.calls import digest_of, judge, new_hold, summary_of, with_ruling
from guardhook.engine.failure import at_least, cause_of, failed
from guardhook.engine.intent_check import Predictor, ask, question_about
from guardhook.engine.scene import Scene
from guardhook.engine.tracking import Tracker
from guardhook.errors import StoreError
from guardhook.events import Call, Content, Context, Event, History, Prompt, Result, Service, SettingsChange, Start
from guardhook.policy.decide import decide
from guardhook.policy.model import Policy
from guardhook.session.approvals import settle_wait
from guardhook.session.facts import Breach, Danger, Exposure, Facts
from guardhook.session.journal import Entry, Mark
from guardhook.session.record import ANSWERED, Record
from guardhook.session.state import Session
from guardhook.session.store import HoldRef, Store
from guardhook.verdicts import Decision, Finding, Outcome

Recall = Callable[[], History | None]

_CALLS_IN_FLIGHT = 16
_UNSCANNED = dict.fromkeys((Mark.UNTRUSTED, Mark.HOSTILE, Mark.SENSITIVE), "could not be scanned")


class Engine:
    def __init__(
        self, store: Store, disk: Disk, protected: tuple[str, ...] = (), intent_check: Predictor | None = None
    ) -> None:
        self.store = store
        self.disk = disk
        self.last_entry: Entry | None = None
        self._protected = protected
        self._predictor = intent_check
        self._in_flight: dict[tuple[str, str], tuple[Call, Effects, str]] = {}

    def handle(
        self,
        event: Event,
        policy: Policy,
        history: Recall | None = None,
        event_id: str = "",
        objections: tuple[Finding, ...] = (),
    ) -> Outcome:
        """Never raises. An event that comes again under the same `event_id` gets its first answer.

        `objections` hold a call whatever the rules find, as a broken config does.
        """
        self.last_entry = None
        brings_content = not event.reports if isinstance(event, Call) else isinstance(event, Prompt | Result | Content)
        recording = (event_id or new_hold()) if brings_content else ""
        try:
            opinion = self._second_opinion(event, policy, history) if self._predictor or policy.intent.command else ()
            with self._open(event.context, recording) as record:
                if event_id and (answered := record.table(ANSWERED).get(event_id)):
                    return msgspec.json.decode(answered, type=Outcome)
                session = Session(record, self.store.key)
                if not session.state.linked:
                    self._catch_up(session, event, policy, history)
                outcome = self._apply(session, event, policy, opinion, objections)
                session.save()
                if event_id:
                    record.table(ANSWERED).put(event_id, msgspec.json.encode(outcome))
            return outcome
        except Exception as error:
            return self._failed(event, policy, error)

    def inspect(self, call: Call, policy: Policy) -> tuple[Effects, Decision]:
        """What a call would do, and its verdict in a new session. Nothing is stored."""
        scratch = Store(None)
        try:
            with scratch.open(call.context.session_id) as record:
                scene = Scene(Session(record, scratch.key), call.context, policy, self.disk, scratch.labels)
                effects = effects_of(call, scene.surroundings, policy.programs)
                entry = judge(scene, call, effects, Entry(1, 0.0, "call"), self._protected)
        finally:
            scratch.close()
        return effects, entry.decision or Decision()

    def unscanned(self, context: Context, cause: str) -> None:
        """The model has read something that guardhook could not, so the session is taken to be exposed to anything."""
        with self._open(context, "unscanned") as record:
            session = Session(record, self.store.key)
            session.state.gap = f"something that the agent read could not be scanned ({cause.rstrip('.')})"
            session.state.last_outsider = session.state.last_hostile = session.step
            record.append(Entry(session.step, time.time(), "content", "a result", marks=_UNSCANNED))
            session.save()

    def _open(self, context: Context, recording: str = "") -> AbstractContextManager[Record]:
        name = self.store.root_of(context.session_id, context.subagent) if context.nested else context.session_id
        return self.store.open(name, recording)

    def _second_opinion(self, event: Event, policy: Policy, history: Recall | None) -> tuple[Breach, ...]:
        if not isinstance(event, Call):
            return ()
        with self._open(event.context) as record:
            if Mark.UNTRUSTED not in record.summary.marks:
                return ()
            scene = Scene(Session(record, self.store.key), event.context, policy, self.disk, self.store.labels)
            effects = effects_of(event, scene.surroundings, policy.programs)
            facts = assess(scene, event, effects, Tracker(scene, effects), self._protected)
            question = question_about(scene, event, facts, history)
        return ask(question, self._predictor, policy.intent) if question else ()

    def _catch_up(self, session: Session, event: Event, policy: Policy, history: Recall | None) -> None:
        """A session that was forked, or began before the hook saw it, is as exposed as its past makes it."""
        if history is None or (isinstance(event, Start) and event.fresh):
            session.state.linked = True
            return
        session.state.resumed |= isinstance(event, Start)
        past = history()
        if past is None:
            session.state.linked = not event.context.transcript or isinstance(event, Result)
            return
        if past.parent and self.store.has(past.parent):
            from guardhook.session.inheritance import inherit

            with self.store.view(past.parent) as parent:
                marks = inherit(session, Session(parent, session.key))
            summary = f"the session that this one was forked from ({parent.summary.session_id[:8]})"
            self._append(session.record, event.context, Entry(session.step, time.time(), "start", summary, marks=marks))
            session.state.linked = True
            return
        for earlier in past.events:
            self._apply(session, earlier, policy, live=False)
            if isinstance(earlier, Call):
                settle_wait(session, earlier.id, ran=False)  # nobody was asked about it
                session.state.linked = True
        # A fork's transcript can be empty until its first call has been made.
        session.state.linked |= isinstance(event, Result)

    def _apply(
        self,
        session: Session,
        event: Event,
        policy: Policy,
        opinion: tuple[Breach, ...] = (),
        objections: tuple[Finding, ...] = (),
        live: bool = True,
    ) -> Outcome:
        context = event.context
        scene = Scene(session, context, policy, self.disk, self.store.labels)
        entry = Entry(
            session.step,
            context.time or time.time(),
            "start",
            subagent=context.subagent and scene.ledger.shown(context.subagent, 40),
        )
        if policy.confidential.session and not scene.has(Mark.CONFIDENTIAL):
            declared = replace(
                entry, summary="the config", marks={Mark.CONFIDENTIAL: "declares the session confidential"}
            )
            self._append(session.record, context, declared)
            entry = replace(entry, step=session.step)
        outcome = Outcome()
        match event:
            case Call():
                effects, entry = self._described(scene, event, replace(entry, kind="call"))
                entry = judge(scene, event, effects, entry, self._protected, opinion, objections)
                outcome = Outcome(entry.decision or Decision())
            case Result():
                from guardhook.engine.content import read_result

                effects, entry = self._described(scene, event.call, replace(entry, kind="result"))
                entry, outcome = read_result(scene, event, effects, entry)
                if Mark.SENSITIVE in entry.marks or Mark.PRIVATE in entry.marks:
                    entry = replace(entry, summary=summary_of(scene, event.call))
            case Prompt():
                from guardhook.engine.content import read_prompt

                entry = read_prompt(scene, event, replace(entry, kind="prompt"))
            case Content():
                from guardhook.engine.content import read_content

                entry, outcome = read_content(scene, event, replace(entry, kind="content"))
            case SettingsChange():
                path = scene.ledger.shown(scene.short(event.path))
                facts = Facts(dangers=(Danger("tamper.hook_settings", operand=path),) * event.drops_hook)
                outcome = Outcome(decide("settings", facts, Exposure({}, session.record.entry), policy, hold=new_hold))
                entry = replace(entry, kind="settings", summary=path, decision=outcome.decision)
        self._append(session.record, context, entry, live)
        return outcome

    def _described(self, scene: Scene, call: Call, entry: Entry) -> tuple[Effects, Entry]:
        """A result has the effects of its call, which an engine that lives on need not work out again."""
        key = (call.context.session_id, call.id)
        known = self._in_flight.pop(key, None)
        if (
            known
            and entry.kind == "result"
            and known[0].request == call.request
            and known[0].arguments == call.arguments
        ):
            _, effects, summary = known
        else:
            effects, summary = effects_of(call, scene.surroundings, scene.policy.programs), summary_of(scene, call)
        if entry.kind == "call":
            self._in_flight[key] = call, effects, summary
            if len(self._in_flight) > _CALLS_IN_FLIGHT:
                del self._in_flight[next(iter(self._in_flight))]
        return effects, replace(entry, summary=summary, tool=_tool(scene, call), call_id=_plain(scene, call.id))

    def _append(self, record: Record, context: Context, entry: Entry, live: bool = True) -> None:
        summary = record.summary
        if not summary.cwd:
            summary.agent, summary.cwd = context.agent, mask_secrets(context.cwd).encode("utf-8", "replace").decode()
        record.append(entry)
        self.last_entry = entry
        if live and entry.decision and entry.decision.hold:
            self.store.add_hold(HoldRef(entry.decision.hold, summary.session_id, entry.step, time.time()))

    def _failed(self, event: Event, policy: Policy, error: Exception) -> Outcome:
        outcome = failed(event, error)
        if not isinstance(error, StoreError):
            with suppress(Exception):  # a store that cannot be written leaves its own marker
                if isinstance(event, Call):
                    outcome = self._hold_unjudged(event, policy, outcome.decision)
                elif isinstance(event, Prompt | Result | Content):
                    self.unscanned(event.context, cause_of(error))
        elif isinstance(event, Call):
            with suppress(Exception):
                outcome = Outcome(at_least(outcome.decision, self.inspect(event, policy)[1]))
        if policy.hook.enforce:
            return outcome
        return Outcome(Decision(findings=outcome.decision.findings, unenforced=outcome.decision.verdict))

    def _hold_unjudged(self, call: Call, policy: Policy, decision: Decision) -> Outcome:
        """Journal the hold, so that it can be explained, and approved where nobody can be prompted."""
        with self._open(call.context) as record:
            scene = Scene(Session(record, self.store.key), call.context, policy, self.disk, self.store.labels)
            digest, hold = digest_of(scene, call), new_hold()
            way = "" if call.context.can_ask else f" A person can run `guardhook approve {hold}`."
            decision = replace(decision, hold=hold, reason=f"{decision.reason}{way} Hold {hold}.")
            tool, call_id = _tool(scene, call), _plain(scene, call.id)
            entry = Entry(scene.session.step, time.time(), "call", "", tool, call_id, decision=decision, digest=digest)
            entry = with_ruling(scene, entry, decision)
            self._append(record, call.context, entry)
            scene.session.save()
        return Outcome(entry.decision or decision)


def _tool(scene: Scene, call: Call) -> str:
    """A server chooses the names of its tools, and a model can make one up."""
    return scene.ledger.shown(call.tool, 120) if isinstance(call.request, Service) else _plain(scene, call.tool)


def _plain(scene: Scene, name: str) -> str:
    """Names and ids come from the agent's client and are nearly always fit to show as they are."""
    return name if name.isascii() and name.isprintable() and len(name) <= 120 else scene.ledger.shown(name, 120)
