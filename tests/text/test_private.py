"""Removing what is marked private."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphlore.text.private import without_private

OPEN = st.sampled_from(["<private>", "<PRIVATE>", "<Private >", '<private why="x">'])
CLOSE = st.sampled_from(["</private>", "</PRIVATE>", "</ private\n>"])
NOISE = st.lists(st.sampled_from(["a", " ", "\n", "\r\n", "<", ">", "`", "/", "private"])).map(
    "".join
)
ANYTHING = st.lists(OPEN | CLOSE | NOISE).map("".join)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x</private> b <PRIVATE>y</Private>.", "a [private] b [private]."),
        ("a <private>x <private>y</private> z</private> b", "a [private] b"),
        ("a <private>x <private>y</private> z", "a [private]"),
        ("x <private>y</private> z</private> b", "[private] b"),
        ("a\r\n<private>\r\nx\r\n</private>\r\nb", "a\r\n\r\nb"),
        ("<private>x</private><private>y</private>", ""),
        ("Use `<private>` for that.", "Use `<private>` for that."),
        ("a `<private>`x`</private>`", "a `[private]`"),
        ("ssh -i <private key> <private/> host", "ssh -i <private key> <private/> host"),
    ],
)
def test_private_parts_are_removed(text, kept):
    assert without_private(text) == kept


@given(ANYTHING, OPEN, NOISE, CLOSE | st.just(" "), NOISE)
def test_what_follows_an_opening_tag_is_never_kept(before, opening, inside, closing, after):
    assert "SECRET" not in without_private(f"{before} {opening}SECRET{inside}{closing}{after}")


@given(ANYTHING)
def test_lines_keep_their_numbers(text):
    assert without_private(text, keep_lines=True).count("\n") == text.count("\n")


@given(NOISE, OPEN, NOISE, CLOSE)
def test_text_around_a_pair_is_kept(before, opening, inside, closing):
    before, inside = before.replace("<", ""), inside.replace("<", "")
    assert without_private(f"{before}A{opening}{inside}{closing}B") == f"{before}A[private]B"
