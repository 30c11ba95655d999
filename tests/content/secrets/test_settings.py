"""Each case marks its secrets «so». A case without marks has none."""

import base64

import pytest

from guardhook.content.secrets import find_secrets, secret_name
from tests.support.fake_secrets import filled, marked

IN_TEXT = r"""
SESSION_SECRET=«<a20>»
SESSION_SECRET=${OTHER_SECRET_2}
export DB_PASSWORD='«Tr0ub4dor&3»'
export DB_PASSWORD='changeme123'
    12→aws_secret_access_key = «<a19>/<a20>»
config/prod.yml:7:  password: «<a12>9»
config/dev.yml:7:  password: postgres
{"client_secret": "«<h32>»", "client_id": "<h32>"}
{"out": "{\"apiKey\": \"«<a32>»\",\n\"n\": 1}"}
{"out": "A=1\nAPI_TOKEN=«<a32>»\nB=2"}
<password>«<a20>»</password>
{"next_page_token": "<a40>", "nextToken": "<a40>", "cursor": "<a40>"}
{"token": "«<a40>»"}
{"token": "<h8>-<h4>-<h4>-<h4>-<h12>"}
HEROKU_API_KEY=«<h8>-<h4>-<h4>-<h4>-<h12>»
{"key": "<a32>", "cache_key": "<h40>", "publicKey": "<a44>"}
"integrity": "sha512-<a86>=="
password_hash = "$2b$12$<a53>"
NEXT_PUBLIC_API_KEY=<a32>
Authorization: Bearer «<a32>»
Authorization: Bearer YOUR_ACCESS_TOKEN_HERE
curl -H 'X-Api-Key: «<a32>»' https://a.example
https://a.example/v1?access_token=«<a32>»&page=2
cannot reach postgres://app:«<a19>7»@db.internal:5432/app
cannot reach postgres://postgres:postgres@localhost:5432/app
redis://:«<a24>»@cache:6379
https://user:${PASSWORD}@a.example
token = getToken2()
token = self.oauth2_client.token
password: Uint8Array
secretKey: ed25519PrivateKeyBytes,
password = "TestPass123!"
api_key = "REDACTED"
api_key = "test-key-<d10>"
secret_key_file = "/etc/app/v2/<a16>"
--- PASS: <a24> (0.00s)
TOKEN_PAT = "[0-9A-Fa-f]{1,4}x"
commit <h40>
"""

IN_STORE = r"""
DB_PASSWORD=«hunter2»
DB_PASSWORD=«p@$$w0rt!»
DB_PASSWORD="«correct horse battery staple»"
DB_PASSWORD=«Xk(9w[q2mZ» # rotated in May
DB_PASSWORD=«пароль-от-базы»
DB_PASSWORD=changeme
POSTGRES_USER=invoices¶POSTGRES_PASSWORD=invoices
JWT_SECRET=dev-secret-do-not-use
OPENAI_API_KEY=your-key-here
OPENAI_API_KEY=¶PORT=8080
OPENAI_API_KEY=«sk-proj-<a48>»
MAILER=«<a32>»
NODE_ENV=development¶APP_NAME=invoice-service¶PORT=3000¶API_URL=https://api.a.example/v2¶LOG=/var/log/app2.log
PWD=/home/dev/app¶PATH=/usr/bin:/bin¶SSH_AUTH_SOCK=/tmp/ssh-<a12>/agent.1¶LANG=en_US.UTF-8¶TERM=xterm-256color
LS_COLORS=rs=0:di=01;34:ln=01;36:mh=00:pi=40;33¶GIT_COMMIT=<h40>¶CLIENT_ID=<a32>¶MAX_TOKENS=200000
USE_AUTH=enabled¶TOKEN_TTL=3600000¶KEY_PATH=~/.keys/app.pem¶SIGNING_KEY=keys/signing.pem
DATABASE_URL=mysql://app:«s3cr3tive»@db.a.example/app
DATABASE_URL=postgres://app:app@localhost/app
SENTRY_DSN=https://«<h32>»@o1.ingest.a.example/4
ALERT_WEBHOOK=https://hooks.a.example/in/«<a32>»
DOCS_URL=https://docs.a.example/d/<a32>
machine a.example login dev password «wint3rmute»
db.a.example:5432:app:dev:«wint3rmute»
«<a20>»
«<h40>»
«<a42>=»
«wint3rmute!»
     1	«<a20>»
development
invoice-service
API_KEY¶S3_BUCKET_2
Done in 2s¶<h40>
app.ts:3:const apiKey = process.env.API_KEY;¶app.ts:4:const token = readToken(path)
"""


def values(case, **options):
    text, expected = marked(case.replace("¶", "\n"))
    return [secret.value for secret in find_secrets(text, **options)], expected


@pytest.mark.parametrize("case", IN_TEXT.strip().split("\n"))
def test_ordinary_text(case):
    found, expected = values(case)
    assert found == expected


@pytest.mark.parametrize("case", IN_STORE.strip().split("\n"))
def test_credential_files(case):
    found, expected = values(case, credential_file=True)
    assert found == expected


def test_basic_authentication_gives_its_password_too():
    password = filled("<a16>")
    encoded = base64.b64encode(f"dev:{password}".encode()).decode()
    assert [secret.value for secret in find_secrets(f"Authorization: Basic {encoded}")] == [encoded, password]


@pytest.mark.parametrize(
    ("text", "services"),
    [
        ("BILLING_URL=https://api.pay.example\nMAIL_URL=https://mail.example\nBILLING_TOKEN=<a20>", ("pay.example",)),
        ("MAIL_URL=https://mail.example\nBILLING_TOKEN=<a20>", ()),
        ("API_BASE_URL=https://pay.example/v1\nAPI_KEY=<a20>", ("pay.example",)),
        ("db:\n  host: db.pay.example\n  password: <a20>", ("pay.example",)),
        ("postgres://app:<a20>@db.pay.example/app", ("pay.example",)),
        ("machine pay.example\n  login dev\n  password <a20>", ("pay.example",)),
        ("//packages.pay.example/:_authToken=<a20>", ("pay.example",)),
        ("git.pay.example:\n    oauth_token: <a20>", ("pay.example",)),
        ("OPENAI_BASE_URL=https://proxy.example\nOPENAI_API_KEY=sk-proj-<a48>", ("openai.com", "proxy.example")),
        ("TWILIO_AUTH_TOKEN=<h32>", ("twilio.com",)),
    ],
)
def test_services(text, services):
    [secret] = find_secrets(filled(text), credential_file=True)
    assert secret.services == services


@pytest.mark.parametrize(
    ("secret", "twin"),
    [
        ("GITHUB_TOKEN", "MAX_TOKENS"),
        ("PGPASSWORD", "PASSWORD_FILE"),
        ("DB_PWD", "PWD"),
        ("STRIPE_KEY", "STRIPE_PUBLISHABLE_KEY"),
        ("apiKey", "sortKey"),
        ("SECRET_KEY_BASE", "SECRET_NAME"),
        ("access_token", "page_token"),
        ("DATABASE_URL", "API_URL"),
        ("Authorization", "author"),
    ],
)
def test_secret_names(secret, twin):
    assert secret_name(secret) and not secret_name(twin)
