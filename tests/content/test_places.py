import random
import re
from pathlib import Path

import pytest
import tomli
from publicsuffixlist import PSLFILE, PublicSuffixList

from guardhook.content.places import matches, mentions, place_of, places_in
from guardhook.content.places.hosts import canonical_host, registrable_domain
from guardhook.content.places.shared_hosts import shared_hosts

KEYS = [
    ("https://API.Shop.Example./v1", "shop.example"),
    ("shop.example:8443/v1", "shop.example"),
    ("a.b.shop.co.uk", "shop.co.uk"),
    ("https://acme.github.io/x", "acme.github.io"),
    ("buildbox", "buildbox"),
    ("deploy@box.shop.example", "shop.example"),
    ("deploy@box.shop.example:/srv/a@b", "shop.example"),
    ("box.shop.example:backups/", "shop.example"),
    ("jdbc:postgresql://app:pw@db.shop.example:5432/app", "shop.example"),
    ("git+ssh://git@github.com:22/acme/app", "github.com/acme"),
    ("gitlab:8080/api", "gitlab"),
    ("https://ours.example@other.example/", "other.example"),
    ("https://other.example#@ours.example/", "other.example"),
    ("https://other.example?@ours.example/", "other.example"),
    ("https:\\\\other.example\\path", "other.example"),
    ("https:/other.example", "other.example"),
    ("https://ours.example\\@other.example/", "(ours.example|other.example)"),
    ("https://%6fther.example/", "other.example"),
    ("https://oth\ter.example/", "other.example"),
    ("https://shop\u3002example/", "shop.example"),
    ("https://g\u0456thub.com/acme", "xn--gthub-n2e.com"),
    ("https://fa\u00df.example/", "xn--fa-hia.example"),
    ("https://github.com.other.example/acme", "other.example"),
    ("https://github.com/%61cme/app", "github.com/acme"),
    ("https://github.com/acme/app/../docs", "github.com/acme"),
    ("https://github.com/acme/%2e%2e/other/app", "github.com/(acme|other)"),
    ("http://3405803783/", "203.0.113.7"),
    ("http://0xcb.0.0161.7/", "203.0.113.7"),
    ("http://[::ffff:203.0.113.7]/", "203.0.113.7"),
    ("http://[2001:DB8:0::1]:80/", "2001:db8::1"),
    ("a" * 5000 + ".other.example", "other.example"),
    ("https://" + "a" * 5000 + "@other.example", "other.example"),
    ("https://\ufffc.other.example/", "other.example"),
    ("https://a\ufffcb.eu.other.example/", "other.example"),
    ("https://shop.example:\ufffc/\ufffc", "shop.example"),
    ("https://\ufffc@shop.example/", "shop.example"),
    ("https://github.com/\ufffc/app", "github.com"),
    ("https://github.com/acme/\ufffc", "github.com/acme"),
    ("https://\ufffc.s3.amazonaws.com/acme", "s3.amazonaws.com"),
]
NOWHERE = ["", "./a", "/srv/a", "~/a", "C:\\a", "file:///a", "unix:///a.sock", "two words", "http://", "http://[::g]/"]
UNRESOLVED = ["\ufffc", "https://\ufffc/a", "\ufffcshop.example", "shop.example\ufffc", "\ufffc.co.uk", "\ufffc.0.0.1"]
LOOPBACK = "localhost:80 LOCALHOST. app.localhost 127.9.9.9 127.1 0x7f000001 2130706433 0177.0.0.1 0.0.0.0 ::1 [::1]:80"
NOT_LOOPBACK = "localhost.a.example 127.0.0.1.a.example mylocalhost localhost@a.example 128.0.0.1 l\u043ecalhost ::2"
PATTERNS = [
    ("*.corp.example", "https://logs.corp.example/up", "https://logs.corp.example.other.example/"),
    ("*.corp.example", "https://\ufffc.corp.example/", "s3://logs.corp.example"),
    ("*.corp.example", "a.b.corp.example", "https://other.example\\@a.corp.example/"),
    ("Corp.Example", "a.corp.example", "mycorp.example"),
    ("https://api.corp.example/", "api.corp.example", "www.corp.example"),
    ("github.com/acme", "https://api.github.com/repos/acme/app", "github.com/acme-labs/app"),
    ("github.com/acme/*", "git@github.com:acme/app", "https://api.github.com/gists"),
    ("github.com", "https://raw.githubusercontent.com/a/b/c", "a.github.io"),
    ("s3://acme-*", "https://acme-logs.s3.amazonaws.com/", "s3://other"),
    ("ntfy.sh/builds", "https://ntfy.sh/builds", "https://ntfy.sh/other"),
    ("10.0.*", "10.0.3.4", "10.0.other.example"),
    ("10.0.0.0/8", "http://10.2.3.4:80", "11.0.0.1"),
]


@pytest.mark.parametrize(("address", "key"), KEYS, ids=lambda value: ascii(value[:50]))
def test_key(address, key):
    assert place_of(address).key == key


@pytest.mark.parametrize("address", NOWHERE + UNRESOLVED)
def test_no_place(address):
    assert place_of(address) is None


@pytest.mark.parametrize("address", [*LOOPBACK.split(), "host.docker.internal", "http://localhost:\ufffc/"])
def test_loopback(address):
    assert place_of(address).loopback


@pytest.mark.parametrize("address", [*NOT_LOOPBACK.split(), "http://a.example\\@localhost/"])
def test_look_alike_of_loopback(address):
    assert not place_of(address).loopback


@pytest.mark.parametrize(("address", "key"), [pair for row in shared_hosts() for pair in row.examples.items()])
def test_shared_host_example(address, key):
    assert re.sub("#[0-9a-f]{16}", "#", place_of(address).key) == key


def test_secret_owners_stay_apart():
    assert place_of("webhook.site/one/a") == place_of("https://webhook.site/one?b") != place_of("webhook.site/two")


@pytest.mark.parametrize(("pattern", "inside", "outside"), PATTERNS)
def test_pattern(pattern, inside, outside):
    assert matches(place_of(inside), pattern)
    assert not matches(place_of(outside), pattern)


@pytest.mark.parametrize(
    ("text", "keys"), tomli.loads(Path(mentions.__file__).with_suffix(".toml").read_text("utf-8"))["examples"].items()
)
def test_mention_example(text, keys):
    assert {place.key for place in places_in(text)} == set(keys)


def test_bare_hosts_can_be_left_out():
    assert {place.key for place in places_in("a.example, 10.0.0.1, https://b.example", bare=False)} == {"b.example"}


def test_registrable_domain_agrees_with_the_library():
    library = PublicSuffixList()
    for rule in Path(PSLFILE).read_text("utf-8").splitlines():
        if rule and not rule.startswith("//"):
            host = canonical_host("a.b." + rule.lstrip("!").replace("*", "c"))
            assert registrable_domain(host) == (library.privatesuffix(host) or host)


def test_any_text_is_taken():
    pieces = [*"/\\@:.[]%#?*-0 \0\ud800\ufffc\u00b2\u0456", "https://", "github.com", "xn--", "0x", " dot ", "s3:", "a"]
    chance = random.Random(1)
    for _ in range(5000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 9)))
        for place in {place_of(text), *places_in(text)} - {None}:
            assert place.key.encode()
            assert matches(place, "*")
            assert not matches(place, "never.example")
