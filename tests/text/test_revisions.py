from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.text.statements.revisions import MAX_CHARS, revises, rivals, subjects, targets

LINES = Path(__file__).with_name("revisions.txt").read_text(encoding="utf-8").splitlines()
PAIRS = [line.split(" | ") for line in LINES if line and not line.startswith("#")]
TEXTS = sorted({text for _, *texts in PAIRS for text in texts})


def labelled(label):
    return [(older, newer) for given_label, older, newer in PAIRS if given_label == label]


def test_another_value_for_the_same_subject_is_a_revision():
    assert [pair for pair in labelled("yes") if not revises(pair[1], pair[0])] == []


def test_facts_that_merely_look_alike_are_left_alone():
    assert [pair for pair in labelled("no") if revises(pair[1], pair[0])] == []


def test_the_index_has_a_clue_to_every_revision_and_rival():
    related = [(old, new) for _, old, new in PAIRS if revises(new, old) or rivals(new, old)]
    assert [(old, new) for old, new in related if subjects(old).isdisjoint(targets(new))] == []


def test_no_text_revises_itself():
    listing = "The server listens on port 80. The server listens on port 443."
    assert [text for text in [*TEXTS, listing] if revises(text, text)] == []


@pytest.mark.parametrize("long", ["older", "newer"])
def test_a_long_text_makes_no_claim(long):
    texts = {"older": "The limit is 5.", "newer": "The limit is 6."}
    assert revises(**texts)
    texts[long] += " " * MAX_CHARS
    assert not revises(**texts)


WORDS = sorted({word for text in TEXTS for word in text.split()})
JUMBLES = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=10).map(" ".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(JUMBLES)
def test_any_text_is_read_without_error(text):
    assert not revises(text, text)
