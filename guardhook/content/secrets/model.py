"""What the detectors return."""

import msgspec


class Secret(msgspec.Struct, frozen=True):
    """A credential or a piece of personal data. It lives in memory only."""

    kind: str
    value: str
    name: str = ""
    services: tuple[str, ...] = ()
    """Keys of the places that it may authenticate to."""
    prefix: int = 0
    """How many leading characters it shares with other secrets of its kind."""

    def __repr__(self) -> str:
        return f"Secret(kind={self.kind!r}, name={self.name!r}, services={self.services!r})"


class Sighting(msgspec.Struct, frozen=True):
    """A secret at its position in a text, with the address that the same statement gives for it, if any."""

    start: int
    end: int
    secret: Secret
    address: str = ""
