"""Operations on words and streams. In both, UNKNOWN marks each part whose text cannot be told."""

from collections.abc import Sequence

from guardhook import limits
from guardhook.effects.model import NOTHING, UNKNOWN, Data
from guardhook.errors import OverLimit

COMPUTED = Data(UNKNOWN, computed=True)


def is_private(data: Data) -> bool:
    """Whether it holds anything from this machine that the command's text does not show."""
    return bool(data.files or data.variables or data.credentials)


def has_origin(data: Data) -> bool:
    return bool(data.files or data.variables or data.credentials or data.downloads)


def from_socket(data: Data) -> bool:
    return any(place.startswith("tcp://") for place in data.downloads)


def with_text(data: Data, text: str) -> Data:
    return Data(text, data.files, data.variables, data.credentials, data.downloads, data.decoded, data.computed)


def part_of(data: Data, text: str) -> Data:
    """A piece cut from a value. A piece that is spelled out owes nothing to the value's unresolved parts."""
    return with_text(data, text) if UNKNOWN in text or UNKNOWN not in data.text else Data(text)


def transformed(data: Data, decoded: bool = False) -> Data:
    """What a filter makes of it. The literal text stays, behind a mark, so that a secret in it can still be found."""
    text = data.text if data.text.startswith(UNKNOWN) else UNKNOWN + data.text
    return Data(text, data.files, data.variables, data.credentials, data.downloads, data.decoded or decoded, True)


def downloaded(*places: str) -> Data:
    return Data(UNKNOWN, downloads=places)


def joined(parts: Sequence[Data], separator: str = "") -> Data:
    parts = [part for part in parts if part is not NOTHING]
    if len(parts) < 2:
        return parts[0] if parts else NOTHING
    if sum([len(part.text) for part in parts]) > 4 * limits.COMMAND_CHARACTERS:
        raise OverLimit("The command builds a value too long to follow. Split it into smaller commands.")
    text = separator.join([part.text for part in parts])
    decoded = any([part.decoded for part in parts])  # noqa: C419 (a list is faster than a generator here)
    computed = any([part.computed for part in parts])  # noqa: C419
    sourced = [part for part in parts if part.files or part.variables or part.credentials or part.downloads]
    if not sourced:
        return Data(text, decoded=decoded, computed=computed)
    return Data(
        text,
        tuple({item: None for part in sourced for item in part.files}),
        tuple({item: None for part in sourced for item in part.variables}),
        tuple({item: None for part in sourced for item in part.credentials}),
        tuple({item: None for part in sourced for item in part.downloads}),
        decoded,
        computed,
    )


def texts(words: Sequence[Data]) -> tuple[str, ...]:
    return tuple([word.text for word in words])
