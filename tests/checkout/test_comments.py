import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphlore.checkout.comments import Comments
from graphlore.checkout.source import Source
from graphlore.checkout.symbols import symbols_in

PYTHON = '''#!/usr/bin/env python
# Copyright 2020 Ada
#
# You may use it.

"""The pool."""

# Per host.
LIMIT = 5
class Pool:
    @cached
    def get(
        self,
        wait: bool,
    ):  # noqa: D1
        r"""Lend a
        connection.

        More.
        """
'''
TYPESCRIPT = """/* Copyright Ada */
// The pool.

/**
Lend a connection.
@param wait Whether to.
*/
// eslint-disable-next-line
export const get = (wait) => 1;
const a = 1; /* not of b */
const b = 2;
"""
RUST = "//! The pool.\n\n/// Lend a\n/// connection.\n#[inline]\nfn get() {}\n"
JAVA = (
    "package a;\n/**\n * Lends.\n *\n * More.\n */\nclass Pool {\n  /** Per host. */\n  int n;\n}\n"
)


def read(path, code):
    source = Source(path, code.encode(), "")
    comments = Comments(source)
    return comments.of_the_file(), [comments.of(symbol) for symbol in symbols_in(source)]


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("a.py", PYTHON, ("The pool.", ["Per host.", "", "Lend a connection."])),
        ("a.ts", TYPESCRIPT, ("The pool.", ["Lend a connection.", "", ""])),
        ("a.rs", RUST, ("The pool.", ["Lend a connection."])),
        ("A.java", JAVA, ("", ["Lends.", "Per host."])),
    ],
    ids=["python", "typescript", "rust", "java"],
)
def test_the_first_paragraph_of_each_comment(path, code, expected):
    assert read(path, code) == expected


PIECES = ["/*", "*/", "//", "#", '"""', "\n", "\n", " ", "def f():", "class A {}", "x = 1", "word"]


@given(st.sampled_from(["a.py", "a.ts"]), st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_code_gives_single_lines(path, code):
    opening, others = read(path, code)
    assert "\n" not in "".join([opening, *others])
