import os
import shutil
import subprocess

import pytest

from guardhook.errors import GuardError
from guardhook.session.signing import SigningKey, same_key, signature_holds


def never_asked():
    pytest.fail("a passphrase was asked for")


def test_a_signature_holds_only_for_its_message_and_key():
    key, other = SigningKey.generate(), SigningKey.generate()
    signature = key.sign(b"yes")
    assert signature_holds(key.public, signature, b"yes")
    assert not signature_holds(key.public, signature, b"no")
    assert not signature_holds(other.public, signature, b"yes")


@pytest.mark.parametrize("junk", ["", "ssh-ed25519", "ssh-ed25519 AAAA", "ssh-dss AAAA", "é\0"])
def test_junk_is_neither_a_key_nor_a_signature(junk):
    key = SigningKey.generate()
    assert not signature_holds(junk, key.sign(b"yes"), b"yes")
    assert not signature_holds(key.public, junk, b"yes")


def test_a_saved_key_is_private_and_never_replaced(tmp_path):
    path, key = tmp_path / "keys" / "ops", SigningKey.generate()
    key.save(path)
    with pytest.raises(FileExistsError):
        SigningKey.generate().save(path)
    assert SigningKey.load(path, never_asked).public == key.public
    assert same_key((tmp_path / "keys" / "ops.pub").read_text(), key.public)
    if os.name == "posix":
        assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_a_passphrase_locks_the_key(tmp_path):
    key = SigningKey.generate()
    key.save(tmp_path / "ops", "open sesame")
    assert SigningKey.load(tmp_path / "ops", lambda: "open sesame").public == key.public
    with pytest.raises(GuardError, match="passphrase is wrong"):
        SigningKey.load(tmp_path / "ops", lambda: "open barley")


def test_a_public_key_cannot_sign(tmp_path):
    SigningKey.generate().save(tmp_path / "ops")
    with pytest.raises(GuardError, match="not a private Ed25519 key"):
        SigningKey.load(tmp_path / "ops.pub", never_asked)


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH")
def test_openssh_reads_the_key(tmp_path):
    key = SigningKey.generate()
    key.save(tmp_path / "ops")
    assert same_key(subprocess.check_output(["ssh-keygen", "-yf", tmp_path / "ops"], text=True), key.public)
