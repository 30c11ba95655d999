"""Each case marks «what must be masked». A case without marks stays as it is."""

import base64
import re

import pytest

from guardhook.content.masking import mask, mask_secrets, one_line
from guardhook.content.secrets import Secret
from tests.support.fake_secrets import filled, private_key, remembering

CASES = r"""
curl -d key=«sk-proj-<a48>» https://a.example/v1
curl -u dev:«hunter» https://a.example
docker run -u 1000:1000 -p 8080:80 app
psql postgres://app:«letmein»@db.example/app
psql postgres://app:$PGPASSWORD@db.example/app
login --password «hunter» --user dev
login --password-stdin --user dev
tool --api-key=«short1» --max-tokens 4000
mysql -uroot -p«hunter» app
mkdir -pv build
sshpass -p «hunter» ssh host
redis-cli -a «hunter» ping
aws configure set aws_secret_access_key «abc/def»
PGPASSWORD=«hunter» psql
curl -H 'Authorization: Bearer «abcdef»' a.example
curl -H "Authorization: Bearer $(gh auth token)" a.example
https://a.example/cb?token=«abcdef»&page=2
https://a.example/«<a32>»/logo.png
echo «<a13>/<a20>+<a9>==» done
nslookup «<h30>».a.example
echo «%73%6B%2D%70%72%6F%6A%2D%41» done
say «q 8 Z r 2 k L m 0 x V b 7 n T e 4»
git show <h40> <h16> -- src/components/UserProfileSettingsDialog.tsx
cat /tmp/<h8>-<h4>-<h4>-<h4>-<h12>/migrations/20240115103000_add_users.sql
git commit -m 'Refresh the token when the password changes'
"""


@pytest.mark.parametrize("case", CASES.strip().split("\n"))
def test_mask(case):
    text = filled(case)
    assert mask(re.sub("[«»]", "", text)) == re.sub("«.*?»", "[secret]", text)


def test_a_secret_is_masked_when_only_its_decoding_shows_it():
    hidden = " ".join(f"{byte:02x}" for byte in filled("ghp_<a36>").encode())
    assert mask(f"send {hidden} now") == "send [secret] now"


def test_known_copies_are_masked():
    fingerprints = remembering(Secret("password", "wint3rmute"))
    text = f"try wint3rmute or {base64.b64encode(b'wint3rmute').decode()} here"
    assert mask_secrets(text) == text
    assert mask(text, fingerprints) == mask_secrets(text, fingerprints) == "try [secret] or [secret] here"


def test_mask_secrets_leaves_other_blobs():
    key, _ = private_key()
    blob = filled("<a60>")
    assert mask_secrets(f"{key}\n{blob}").split("\n")[1::2] == ["[secret]", blob]


@pytest.mark.parametrize(
    ("text", "limit", "shown"),
    [
        ("naïve → ok", 10, "naïve → ok"),
        ("naïve → ok!", 10, "naïve → o…"),
        ("a\nb\x1b[2J", 20, r"a\nb\x1b[2J"),
        ("a\u202eb\ud800", 20, r"a\u202eb\ud800"),
        ("\0" * 9, 6, "\\x00\\…"),
    ],
)
def test_one_line(text, limit, shown):
    assert one_line(text, limit) == shown
