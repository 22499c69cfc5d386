import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.text.names.entities import named
from graphlore.text.names.prose import names_in, subjects_of
from graphlore.text.statements.relations import relations_in


def stated(text, known=()):
    return [f"{a.name}|{name}|{b.name}" for a, name, b in relations_in(text, known)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Ask Dana Whitfield or the data platform team.", ["Dana Whitfield", "data platform team"]),
        ("Use Redis Streams for Stripe webhooks.", ["Redis Streams", "Stripe"]),
        ("Files go to the Ceph bucket of the Bank of England.", ["Ceph", "Bank of England"]),
        ("Passwords are hashed on Monday by the new service.", []),
        ("- **Faster Installation**: done\n![Build Badge Zed](a)", []),
        ("## Rollout Checklist\n**Root Cause**: a typo\n```\nnew Widget\n```", []),
    ],
)
def test_names_are_found_and_ordinary_capitals_are_not(text, names):
    assert [entity.name for entity in names_in(text)] == names


@pytest.mark.parametrize(
    ("text", "subjects"),
    [
        ("Redis is restarted by Nomad.", ["Redis"]),
        ("The billing service talks to Stripe.", ["billing service"]),
        ("Access tokens come from Okta.", []),
        ("We moved to Nomad.", []),
        ("Normally, it works.", []),
        ("✅ Approved", []),
    ],
)
def test_a_text_is_chiefly_about_the_names_that_open_it(text, subjects):
    assert [entity.name for entity in subjects_of(text)] == subjects


@pytest.mark.parametrize(
    ("text", "relations"),
    [
        ("Checkout uses Redis and Kafka.", ["Checkout|uses|Redis", "Checkout|uses|Kafka"]),
        ("Checkout uses Redis, not Memcached.", ["Checkout|uses|Redis"]),
        ("`save()` is called by `sync()`.", ["sync()|calls|save()"]),
        ("The search service runs\r\non Nomad.", ["search service|runs on|Nomad"]),
        ("Checkout stores its carts in Redis.", ["Checkout|stores in|Redis"]),
        ("The payments team owns Checkout.", ["Checkout|owned by|payments team"]),
        ("The payments team is led by Dana.", ["Dana|leads|payments team"]),
        ("We replaced Celery with Dramatiq.", ["Celery|replaced with|Dramatiq"]),
        ("We switched from Celery to Dramatiq.", ["Celery|replaced with|Dramatiq"]),
        ("This patch replaces Celery with Dramatiq.", ["Celery|replaced with|Dramatiq"]),
        ("`save()` is only used in `sync()`.", ["sync()|uses|save()"]),
        ("Checkout uses Redis so that carts cannot be lost.", ["Checkout|uses|Redis"]),
        ("Shop calls Cart, which uses Redis.", ["Shop|calls|Cart", "Cart|uses|Redis"]),
    ],
)
def test_plain_statements_yield_relations(text, relations):
    assert stated(text) == relations


@pytest.mark.parametrize(
    "text",
    [
        "Checkout does not use Redis.",
        "Checkout no longer uses Redis.",
        "It is not true that Checkout uses Redis.",
        "Neither Shop nor Checkout uses Redis.",
        "Checkout uses Redis?",
        "If Checkout uses Redis, restart it.",
        "Celery will be replaced with Dramatiq.",
        "The plan:\n- Checkout uses Redis",
        "Next quarter Checkout runs on Nomad.",
        "Checkout uses Redis's licence.",
        "The fork of Checkout uses Redis.",
        "Everything depends on Redis.",
        "`clean()` replaces `NaN` with `0.0`.",
        "`save()` uses `self`.",
    ],
)
def test_denials_questions_plans_and_near_misses_yield_none(text):
    assert stated(text) == []


@pytest.mark.parametrize(
    "text", ["jobs: replace Celery by Dramatiq", "Use Dramatiq instead of Celery in the worker"]
)
def test_an_imperative_is_a_statement_only_in_a_commit(text):
    ((old, relation, new),) = relations_in(text, is_a_commit=True)
    assert (old.name, relation, new.name) == ("Celery", "replaced with", "Dramatiq")
    assert stated(text) == []


def test_a_known_name_counts_in_any_letter_case():
    assert stated("checkout uses REDIS", {"checkout", "redis"}) == ["checkout|uses|REDIS"]


_PIECES = [
    "Redis",
    "the",
    "team",
    "uses",
    "is owned by",
    ", which",
    "(",
    ")",
    "`",
    "§1",
    ".",
    "\n",
    "of",
    "I",
    "É",
    "\x00",
    "'s",
    "a.py",
    "and",
    "-",
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(_PIECES) | st.text(max_size=4), max_size=20).map(" ".join))
def test_any_text_gives_only_names_that_can_be_stored(text):
    ends = [end for source, _, target in relations_in(text) for end in (source, target)]
    for entity in [*names_in(text), *subjects_of(text), *ends]:
        assert named(entity.name)
