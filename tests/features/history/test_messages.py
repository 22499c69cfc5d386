"""What is kept of a commit's message and author."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphlore.features.history.messages import person, without_boilerplate

UPDATE = (
    "Bump rich from 1 to 2\n\nBumps [rich](https://example.com) from 1 to 2.\n- [Commits](x)\n\n"
    "---\nupdated-dependencies:\n- dependency-name: rich\n...\n\nSigned-off-by: a <a@example.com>"
)


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("Fix\n\nWhy.\n\nSigned-off-by: A <a@example.com>\nChange-Id: I12", "Fix\n\nWhy."),
        ("Fix\n\nFixes: #12\nReviewed-by: A <a@example.com>", "Fix\n\nFixes: #12"),
        (
            "Fix\n\n* a\n\nCo-authored-by: A\n\n* b\n\n---------\n\nCo-Authored-By: A",
            "Fix\n\n* a\n\n* b",
        ),
        ("Fix\n\n🤖 Generated with [Tool](https://example.com/tool)", "Fix"),
        ("Fix\n\n(cherry picked from commit 0123abc)", "Fix"),
        (
            "Squash\n\nAuthor: A <a@example.com>\n    Fix\n\n    Signed-off-by: A <a@example.com>",
            "Squash\n\n    Fix",
        ),
        (UPDATE, "Bump rich from 1 to 2"),
        ("Release\n\nBumps the limit, as uploads grew.", None),
        ("group-by: keep the order\n\nBREAKING CHANGE: rows come sorted\nNote: see the docs", None),
        ("Fix\n\ngroup-by: now sorts its keys.\n\ncc: warns about this on ARM.", None),
    ],
)
def test_trailers_and_generated_text_go_and_the_authors_words_stay(message, kept):
    assert without_boilerplate(message) == (kept or message)


@pytest.mark.parametrize(
    ("author", "name"),
    [
        ("Ada  Lovelace", "Ada Lovelace"),
        ("ada@example.com", "ada"),
        ("Ada a@example.com", "Ada"),
        ("", None),
    ],
)
def test_an_author_is_a_name_and_never_an_address(author, name):
    assert person(author) == name


@given(st.text(min_size=1).filter(str.strip))
def test_the_subject_always_stays(message):
    assert without_boilerplate(message).startswith(message.strip().partition("\n")[0].strip())
