"""Tells a person's words from what a client submits in their place, and finds the files that they attach."""

from guardhook.events import Context, Prompt
from guardhook.patterns import lazy_pattern

# Envelopes in which clients deliver reports from background work, other agents and outside channels.
_ENVELOPE = lazy_pattern(
    r"<(?:task[-_]notification|(?:bash|agent|subagent|system)[-_]notification|(?:teammate|agent|cross-session)-message"
    r"|channel source=|system-reminder|hook_prompt)"
)
_MENTION = lazy_pattern(r'(?<!\S)@(?:"([^"\n]+)"|((?:\\ |\S)+))')


def prompt_of(context: Context, text: str, *, typed: bool = True) -> Prompt:
    if not typed or context.subagent or _is_envelope(text):
        return Prompt(context, text, typed=False)
    return Prompt(context, text, mentions=_mentions(text))


def _is_envelope(text: str) -> bool:
    # A client may put a line of its own before a notification, so that one counts wherever it stands.
    return "<task-notification>" in text or _ENVELOPE.match(text.lstrip()) is not None


def _mentions(text: str) -> tuple[str, ...]:
    if "@" not in text:
        return ()
    spelled = (quoted or bare.replace("\\ ", " ").rstrip(".,;:!?)'\"`") for quoted, bare in _MENTION.findall(text))
    return tuple(dict.fromkeys(filter(None, (path.partition("#")[0] for path in spelled))))
