import json

import pytest

from guardhook.content.secrets import data_types, find_secrets, services_of_name
from guardhook.content.secrets.tokens import providers
from tests.support.fake_secrets import filled, private_key


@pytest.mark.parametrize("kind", providers().tokens)
def test_each_row_finds_its_example(kind):
    shape = providers().tokens[kind]
    token = filled(shape.example)
    [secret] = find_secrets(f"use {token} for now")
    assert (secret.kind, secret.value, secret.services) == (kind, token, shape.services)
    assert secret.prefix >= min(map(len, shape.prefixes))
    assert data_types()[kind] == shape.phrase


@pytest.mark.parametrize(
    "text",
    [
        "ghp_" + "x" * 36,
        "sk-proj-" + "your-openai-key-goes-right-here-please",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "sk-ant-" + "api03-test-<a40>",
        "task-<a40>",
        "npm_" + "configurationDirectoryOverrideSetting",
        "pk_live_<a32>",
    ],
)
def test_lookalikes_are_not_tokens(text):
    assert find_secrets(filled(text)) == []


def test_keys_on_a_public_page_are_samples():
    text = filled("Try it with sk_live_<a32>")
    assert find_secrets(text) and not find_secrets(text, public=True)


@pytest.mark.parametrize(
    "show",
    [
        str,
        lambda key: json.dumps({"private_key": key}),
        lambda key: "\n".join(f"{number:6}\t{line}" for number, line in enumerate(key.split("\n"))),
        lambda key: "\n".join(f"certs/a.pem:{number}:{line}" for number, line in enumerate(key.split("\n"))),
        lambda key: key.replace("\n", " "),
        lambda key: key.replace("\n", "\r\n"),
    ],
)
def test_a_private_key_is_its_body_however_it_is_shown(show):
    key, body = private_key()
    assert [(secret.kind, secret.value) for secret in find_secrets(show(key))] == [("private_key", "\n".join(body))]


def test_a_header_alone_or_a_certificate_is_no_key():
    key, _ = private_key()
    assert find_secrets(f'if line == "{key.splitlines()[0]}":') == []
    assert find_secrets(key.replace("PRIVATE KEY", "CERTIFICATE")) == []


def test_names_point_to_services():
    assert "github.com" in services_of_name("GH_TOKEN")
    assert services_of_name("cloudflareApiToken") == ("cloudflare.com",)
    assert services_of_name("HIGH_TOKEN") == ()


def test_a_secret_does_not_print_its_value():
    token = filled("ghp_<a36>")
    assert token not in repr(find_secrets(token))
