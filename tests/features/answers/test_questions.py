"""Which questions are recognised, and which are left to the search."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphlore.features.answers.questions import readings

NOW = datetime(2024, 6, 12, 9, tzinfo=UTC)

WORDINGS = {
    "definition": [
        "Where is X defined?",
        "where's the X class",
        "which file contains X?",
        "In what module is `X` declared",
        "can you find the definition of X",
        "where is X implemented",
    ],
    "importers": [
        "what imports X",
        "Which files import X?",
        "where is X imported",
        "importers of X",
    ],
    "reason": ["why does X exist?", "Why is X written like this?"],
    "imports": ["what does X import?", "what is imported by X", "list the imports of X"],
    "dependents": [
        "What depends on X?",
        "what breaks if X goes down",
        "which services rely on X",
        "what would stop working without X?",
        "what is X used by",
        "impact of removing X",
    ],
    "dependencies": ["what does X depend on", "X's dependencies", "what is used by X"],
    "latest": [
        "What changed in X?",
        "who last touched X",
        "When was X last modified?",
        "history of X",
        "X history",
        "what's new in X",
        "what happened to X in March 2024",
        "Could you show me the three most recent commits to X?",
    ],
    "added": [
        "When was X added?",
        "which commit introduced X",
        "who created X",
        "when did X first appear",
    ],
    "removed": ["when did X get deleted", "Who removed X?", "when did we drop X"],
    "companions": [
        "which files change together with X",
        "If I change X, what else do I need to touch?",
        "what is usually modified alongside X",
        "what changes with X",
        "what tends to change at the same time as X?",
    ],
    "authors": [
        "Who knows X best?",
        "who wrote X",
        "top contributors to X",
        "Who's the expert on X?",
    ],
}


def read(text):
    return [(question.topic, *question.names) for question in readings(text, NOW)]


@pytest.mark.parametrize(
    ("topic", "wording"), [(topic, each) for topic in WORDINGS for each in WORDINGS[topic]]
)
def test_a_topic_is_recognised_in_many_wordings(topic, wording):
    about_it = [each for each in read(wording.replace("X", "db/pool.py")) if "db/pool.py" in each]
    assert about_it[:1] == [(topic, "db/pool.py")]


@pytest.mark.parametrize(
    "text",
    [
        "How does X work?",
        "why did X change",
        "why do we need X",
        "what is in the file X",
        "how do I update X",
        "what does X modify",
        "when is X created",
        "what broke X",
        "when did X fail",
        "what do we use for X",
        "Can I use X?",
        "could we import X",
        "what does X contain",
        "what implements X",
        "who leads the team that depends on X",
        "what does not import X",
        "what changed about retries in X",
        "Where is X defined?\nTraceback (most recent call last):",
        "Where is X defined? " + "And so on. " * 30,
    ],
)
def test_other_questions_are_not_about_the_name_alone(text):
    assert not [each for each in read(text.replace("X", "db/pool.py")) if "db/pool.py" in each]


def test_two_names_of_several_words_are_connected():
    assert read("How is the billing worker related to Redis?") == [
        ("connection", "billing worker", "Redis")
    ]


def test_a_name_may_end_in_a_word_of_the_vocabulary():
    assert read("what depends on the billing service") == [
        ("dependents", "billing service"),
        ("dependents", "billing"),
    ]


def test_a_symbol_may_be_named_like_a_cue_but_a_plain_word_needs_one():
    assert read("where is file defined") == [("definition", "file")]
    assert read("where is the cache?") == []


@pytest.mark.parametrize(
    "text", ["yesterday", "What did we do yesterday?", "commits on 2024-06-11"]
)
def test_a_time_with_no_topic_is_a_period(text):
    question = next(readings(text, NOW))
    assert (question.topic, question.span.start.day, question.span.end.day) == ("period", 11, 12)


def test_a_date_in_a_files_name_is_not_a_time():
    (question,) = readings("what changed in notes/2024-01-05.md", NOW)
    assert (question.names, question.span) == (("notes/2024-01-05.md",), None)


WORDS = sorted({word for each in WORDINGS.values() for text in each for word in text.split()})


@given(st.lists(st.sampled_from([*WORDS, "yesterday", "`", '"', "."]) | st.text(max_size=4)))
def test_any_words_can_be_read(words):
    assert all(name.strip() for each in readings(" ".join(words), NOW) for name in each.names)
