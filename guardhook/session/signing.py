"""Ed25519 keys in OpenSSH's format. cryptography is slow to import, so each function loads it for itself."""

import base64
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from guardhook.errors import GuardError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


class SigningKey:
    def __init__(self, private: "Ed25519PrivateKey") -> None:
        self._private = private

    @classmethod
    def generate(cls) -> "SigningKey":
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        return cls(Ed25519PrivateKey.generate())

    @classmethod
    def load(cls, path: Path, ask_passphrase: Callable[[], str]) -> "SigningKey":
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
        from cryptography.hazmat.primitives.serialization import load_ssh_private_key

        data = path.read_bytes()
        private: object
        try:
            private = load_ssh_private_key(data, None)
        except (TypeError, ValueError, UnsupportedAlgorithm):
            # Releases of cryptography differ in what they raise for a key that wants a passphrase.
            try:
                private = load_ssh_private_key(data, ask_passphrase().encode()) if b"OPENSSH PRIVATE" in data else None
            except (TypeError, ValueError, UnsupportedAlgorithm):
                raise GuardError(f"{path} did not open: the passphrase is wrong, or the key is damaged.") from None
        if not isinstance(private, Ed25519PrivateKey):
            raise GuardError(f"{path} is not a private Ed25519 key in OpenSSH format. `guardhook keys new` makes one.")
        return cls(private)

    @property
    def public(self) -> str:
        """As in an `authorized_keys` line, with no comment."""
        from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

        return self._private.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()

    def sign(self, message: bytes) -> str:
        return base64.b64encode(self._private.sign(message)).decode()

    def save(self, path: Path, passphrase: str = "") -> None:
        """Write the private key, and the public one beside it. An existing key is never replaced."""
        from cryptography.hazmat.primitives import serialization as formats

        lock = formats.BestAvailableEncryption(passphrase.encode()) if passphrase else formats.NoEncryption()
        data = self._private.private_bytes(formats.Encoding.PEM, formats.PrivateFormat.OpenSSH, lock)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
        path.with_name(f"{path.name}.pub").write_text(f"{self.public} {path.name}\n", "utf-8")


def same_key(first: str, second: str) -> bool:
    """Whether two public key lines are one key, whatever their comments."""
    return first.split()[:2] == second.split()[:2]


def signature_holds(public: str, signature: str, message: bytes) -> bool:
    from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import load_ssh_public_key

    try:
        key = load_ssh_public_key(public.encode())
        if not isinstance(key, Ed25519PublicKey):
            return False
        key.verify(base64.b64decode(signature, validate=True), message)
    except (InvalidSignature, UnsupportedAlgorithm, ValueError):
        return False
    return True
