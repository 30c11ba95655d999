"""The words of a hold. A person may see only the first line, and at most ten."""

from collections.abc import Sequence

from guardhook.verdicts import Action, Finding, Verdict

_MOST_EVIDENCE = 4
_LONGEST_QUOTE = 150


def reason_for(verdict: Verdict, findings: Sequence[Finding], hold: str, can_ask: bool) -> str:
    """Text from events is quoted, and never starts a line, so that it cannot pass for guardhook's own."""
    held = [finding for finding in findings if finding.action in (Action.ASK, Action.DENY)]
    first = held[0]
    lines = [f"guardhook {first.rule}: {_quoted(first.operand)}: {first.cause}."]
    evidence = sorted(dict.fromkeys(link for finding in held for link in finding.evidence), key=lambda link: link.step)
    lines += [f"Step {link.step}: {_quoted(link.text)}" for link in evidence[-_MOST_EVIDENCE:]]
    if others := [rule for rule in dict.fromkeys(finding.rule for finding in held) if rule != first.rule]:
        lines.append(f"Also: {', '.join(others)}.")
    if verdict is Verdict.DENY:
        lines.append(
            "This cannot be approved. Do not work around it: do the task without it, or ask the user to run it."
        )
    elif can_ask:
        lines.append("Approve only if you expected this.")
    else:
        lines.append(
            f"Nobody can be prompted here. Ask the user to run `guardhook approve {hold}`, then retry the same call."
        )
    lines.append(f"Hold {hold}. `guardhook explain {hold}` shows why, and the setting that would allow it.")
    return "\n".join(lines)


def _quoted(text: str) -> str:
    if len(text) > _LONGEST_QUOTE:
        text = f"{text[: _LONGEST_QUOTE // 2]}...{text[-_LONGEST_QUOTE // 2 :]}"
    return '"' + text.replace('"', "'") + '"'
