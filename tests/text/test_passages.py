import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.text.passages import PASSAGE_CHARS, passages

runs = st.tuples(st.sampled_from(["word ", "x", "\n", "End. ", "满。"]), st.integers(1, 600))
texts = st.lists(runs, max_size=8).map(lambda parts: "".join(s * n for s, n in parts))


def test_short_text_is_one_passage_and_blank_text_none():
    assert passages(" A note.\n") == ["A note."]
    assert passages(" \n") == []


@pytest.mark.parametrize(
    ("better", "worse"), [("\n\n", "\n"), ("\n", ". "), (". ", " "), (" ", "")]
)
def test_the_larger_break_is_preferred(better, worse):
    first = "a" * 600 + better
    assert passages(first + "b" * 200 + worse + "c" * 600)[0] == first.strip()


@settings(derandomize=True, deadline=None)
@given(texts)
def test_passages_are_short_and_lose_only_white_space(text):
    pieces = passages(text)
    assert all(0 < len(piece) <= PASSAGE_CHARS for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())
