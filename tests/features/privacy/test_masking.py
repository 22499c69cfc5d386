import random
import string
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import masking
from graphlore.features.privacy.masking import MASK, redact, redact_json, redact_name

TABLES = sorted(Path(__file__).with_name("secrets").glob("*.txt"))


def made_up(length, alphabet=string.ascii_letters + string.digits):
    """Made here, so that no scanner takes this file for a leak."""
    return "".join(random.Random(length).choices(alphabet, k=length))


GITHUB = "ghp_" + made_up(36)
PEM_BODY = "\n".join([made_up(64), made_up(63), made_up(30)])
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))

SECRETS = [
    ("Use postgres://user:{}@host:5432/db for tests.", "pass"),
    ("redis://:{}@cache", "p@ss:w0rd"),
    ("amqp://me:{}@broker/vhost", "ab/cd#1"),
    ("SENTRY_DSN=https://{}@o1.ingest.example.org/1", made_up(32, "0123456789abcdef")),
    ("git clone https://{}:@example.org/api.git", made_up(20)),
    ("DB_PASSWORD={}\nPORT=5432", "hunter"),
    ("export PGPASSWORD='{}' && psql", "correct horse"),
    ('SESSION_SECRET="{}"\r\nDEBUG=true', "keyboard cat"),
    ("STRIPE_API_KEY={} # live", "abc123def"),
    ("AWS_SECRET_ACCESS_KEY={}", made_up(38) + "/+"),
    ("aws_secret_access_key = {}", made_up(39) + "/"),
    ("The id is {}.", "AKIA" + made_up(16, string.ascii_uppercase)),
    ("Đường → {}, then ★", GITHUB),
    ("(the key is {})", "AIza" + made_up(35)),
    ("Try {}.", "sk-ant-api03-" + made_up(50)),
    ("Charge with {}, not the test key", "sk_live_" + made_up(24)),
    ("It sent {}.", f"eyJ{made_up(20)}.eyJ{made_up(30)}.{made_up(43)}"),
    ('{{"password": "{}", "max_tokens": 500}}', "open sesame"),
    ('{{\\"password\\": \\"{}\\"}}', "sesame"),
    ("db:\n  password: {}\n  pool: 5", "s3cret!x"),
    ("Server=db;Password={};Database=app", "sesame"),
    ("https://example.org/hook?token={}&page=2", made_up(18)),
    ("curl -H 'Authorization: Bearer {}' localhost", made_up(12)),
    ("curl -u me:{0} a\ncurl -u you:{0} b", "sesame"),
    ("mysql -u root -p{} shop", "sesame"),
    ("The API key for staging: {}", made_up(32)),
    ("Before.\n{}\nAfter.", f"{BEGIN}\n{PEM_BODY}\n{END}"),
    (BEGIN + "\n{}\nThe rest was cut off.", PEM_BODY),
]

HARMLESS = [
    "max_tokens: 500",
    "MAX_TOKENS=500 TOKEN_TTL=15m USE_TOKEN=true",
    "Access tokens expire after 15 minutes: see src/auth/jwt.py.",
    "The password: it must be long. Reset password: done.",
    "password = request.form['password']; token = self.next_token()",
    "def login(password: str, token: Optional[str] = None): connect(password=password)",
    "DB_PASSWORD=${DB_PASSWORD} API_KEY=$KEY SECRET=<your-secret> TOKEN=",
    "postgres://user:${PASSWORD}@host and http://localhost:8080/@scope/pkg",
    "https://firstname.lastname84@example.org/api.git https://ContosoEngineering@example.org",
    "git@github.com:acme/api.git ssh://git@host:22/repo",
    "The auth fix: 3f9a1c2e4b7d8091a2b3c4d5e6f708192a3b4c5d, found with Sourcegraph.",
    "SyntaxError: Unexpected token: '}' at line 3",
    "primary_key = 550e8400-e29b-41d4-a716-446655440000",
    "pip install sk-learn-contrib-extras-package; mysql --port 3306 -p shop",
    "PWD=/home/me/app BYPASS=1 tests_pass=true",
]


@pytest.mark.parametrize(("sentence", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_only_the_value_is_masked(sentence, secret):
    masked = redact(sentence.format(secret))
    assert masked == sentence.format(MASK)
    assert redact(masked) == masked


@pytest.mark.parametrize("text", HARMLESS)
def test_what_is_no_secret_is_left(text):
    assert redact(text) == text


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.stem)
def test_nearly_all_secrets_are_masked_and_nearly_no_look_alike(table):
    score = masking.score(table)
    assert len(score.missed) <= 0.05 * score.secrets, score.missed
    assert len(score.changed) <= 0.01 * score.harmless, score.changed


def test_no_case_that_the_rules_were_written_for_goes_wrong():
    table = Path(__file__).with_name("secrets") / "development.txt"
    score = masking.score(table)
    assert (score.missed, score.changed) == ([], [])
    for case in masking.cases(table):
        text = masking.unmarked(case)
        assert redact(redact(text)) == redact(text)
        if "\n" not in case:
            assert masking.is_hidden(f"Before.\r\n{case}\r\nAfter.") == ("⟦" in case), case


def test_colour_codes_and_escapes_stay_around_the_mask():
    said = '\x1b[32mTOKEN\x1b[0m=\x1b[1m{}\x1b[0m {{\\"password\\":\\"{}\\"}}\\nnext'
    assert redact(said.format("sesame", "a\\/b\\u0026c")) == said.format(MASK, MASK)


def test_a_secret_of_any_length_is_masked_whole():
    long = made_up(5000)
    assert redact(f'TOKEN={long} "password": "{long}"') == f'TOKEN={MASK} "password": "{MASK}"'


@pytest.mark.parametrize(("sentence", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_long_text_is_masked_like_a_short_one(sentence, secret):
    before = "Some words.\n" * 1000
    assert redact(before + sentence.format(secret)) == before + sentence.format(MASK)


def test_json_is_masked_by_value_and_by_field():
    given = {"env": {"DB_PASSWORD": "a b", "max_tokens": "500"}, "log": [f"got {GITHUB}", 7, None]}
    masked = {"env": {"DB_PASSWORD": MASK, "max_tokens": "500"}, "log": [f"got {MASK}", 7, None]}
    assert redact_json(given) == masked


def test_names_that_differ_in_a_secret_stay_apart():
    one, other = redact_name(f"scope of {GITHUB}"), redact_name(f"scope of {GITHUB[:-1]}0")
    assert one != other
    assert GITHUB[4:20] not in one
    assert redact_name(one) == one


PIECES = [
    "password",
    "TOKEN",
    "=",
    ":",
    " ",
    '"',
    "'",
    "\\",
    "://",
    "@",
    "é",
    "\ud83d",
    "a1b2c3",
    "\n",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_a_token_is_masked_whatever_surrounds_it(noise):
    assert GITHUB not in redact(f"{noise} {GITHUB} {noise}")


@given(st.lists(st.sampled_from([*PIECES, "\x1b[0m", "|", "<", ">", "-p", "mysql ", "\r", "&"])))
def test_masking_only_replaces_parts_of_the_text(pieces):
    text, done = "".join(pieces), 0
    for part in redact(text).split(MASK):
        done = text.index(part, done) + len(part)
