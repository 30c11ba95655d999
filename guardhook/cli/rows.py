"""What a journal entry amounts to: its verdict, what armed it, and the fields that `--json` prints."""

from collections.abc import Callable
from datetime import datetime, timezone
from typing import Any

from msgspec import Struct

from guardhook.session.facts import Exposure
from guardhook.session.journal import Entry
from guardhook.session.record import Record
from guardhook.verdicts import Decision, Finding, Verdict


def judged(decision: Decision) -> Verdict:
    """The rules' verdict, whether or not the policy enforced it."""
    return decision.unenforced or decision.verdict


def is_held(decision: Decision | None) -> bool:
    return decision is not None and judged(decision) is not Verdict.ALLOW


def verdict_word(decision: Decision) -> str:
    verdict = judged(decision)
    return verdict.value if verdict is decision.verdict else f"would {verdict.value}"


def event_name(entry: Entry) -> str:
    return entry.tool or entry.kind.capitalize()


def finding_text(finding: Finding) -> str:
    return f"{finding.operand}: {finding.cause}" if finding.operand else finding.cause


def rules_of(decision: Decision) -> list[str]:
    return list(dict.fromkeys(finding.rule for finding in decision.findings))


class Source(Struct, frozen=True):
    """An earlier event behind a decision, and what it contributed: "held an OpenAI key"."""

    entry: Entry
    why: tuple[str, ...]


def sources_of(entry: Entry, entry_at: Callable[[int], Entry | None]) -> list[Source]:
    """Oldest first, with a call and its result as one. Empty for a call that was held by itself."""
    links = [link for finding in (entry.decision or Decision()).findings for link in finding.evidence]
    names = Exposure({}, entry_at)
    merged: dict[str | int, Source] = {}
    for link in sorted(links, key=lambda link: link.step):
        if 0 < link.step < entry.step and (source := entry_at(link.step)):
            earlier = merged.pop(source.call_id or source.step, Source(source, ()))
            why = link.text.removeprefix(names.source(link.step)).strip()
            merged[source.call_id or source.step] = Source(source, tuple(dict.fromkeys((*earlier.why, why))))
    return list(merged.values())


def iso_time(time: float) -> str:
    return datetime.fromtimestamp(time, timezone.utc).isoformat(timespec="milliseconds")


def decision_fields(decision: Decision) -> dict[str, Any]:
    return {
        "decision": decision.verdict.value,
        "rules": rules_of(decision),
        "unenforced": decision.unenforced and decision.unenforced.value,
        "reason": decision.reason,
        "findings": [
            {
                "rule": finding.rule,
                "action": finding.action.value,
                "operand": finding.operand,
                "cause": finding.cause,
                "evidence": [{"step": link.step, "text": link.text} for link in finding.evidence],
                "remedy": finding.remedy,
            }
            for finding in decision.findings
        ],
    }


def call_fields(session_id: str, entry: Entry, decision: Decision) -> dict[str, Any]:
    call = {"session_id": session_id, "tool_use_id": entry.call_id, "step": entry.step}
    return {**call, "tool": entry.tool, "summary": entry.summary, **decision_fields(decision)}


def audit_fields(record: Record, entry: Entry) -> dict[str, Any]:
    """A stored decision, with the events that armed it."""
    decision, summary = entry.decision or Decision(), record.summary
    armed_by = [
        {
            "step": source.entry.step,
            "time": iso_time(source.entry.time),
            "tool": event_name(source.entry),
            "summary": source.entry.summary,
            "why": source.why,
        }
        for source in sources_of(entry, record.entry)
    ]
    return {
        "time": iso_time(entry.time),
        **call_fields(summary.session_id, entry, decision),
        "event": entry.kind,
        "hold": decision.hold or None,
        "agent": summary.agent,
        "subagent": entry.subagent,
        "cwd": summary.cwd,
        "correlated": bool(armed_by),
        "armed_by": armed_by,
    }
