import sqlite3
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.text.terms import STOP_TERMS, query_terms, terms
from graphlore.text.unicode import nfkc

quick = settings(derandomize=True, deadline=None, max_examples=200)
texts = st.text() | st.text("aB1_-'+#n't .\"é\u0301\u200d\u093f连★\ud83d\0")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("getUserId", "get user id getuserid"),
        ("get_user_id", "get user id getuserid"),
        ("get-user-id", "get user id getuserid"),
        ("HTTPServer URLs", "http server httpserver url"),
        ("src/auth/jwt.py", "src auth jwt py"),
        ("C C++ C# Objective-C++", "c cpp csharp object cpp"),
        ("python3 E0382 a1b2c3", "python 3 python3 e0382 a1b2c3"),
        ("Café Đường Straße ＪＷＴ", "cafe duong strass jwt"),
        ("连接池 猫 用JWT", "连接 接池 猫 用 jwt"),
        ("हिन्दी ภาษาไทย", "हिन्दी ภาษาไทย"),
        ("Bob’s can't won't isn't we've", "bob can not will not is not we"),
        ('"', "u22"),
        ("→ ★", "u2192 u2605"),
        ("ship it 🚀!", "ship it u1f680"),
        ("a\0b\ud83d", "a b"),
        (" \n", ""),
    ],
)
def test_text_is_split_into_terms(text, expected):
    assert terms(text) == expected.split()


@pytest.mark.parametrize(
    ("query", "stored"),
    [
        *[(same, same) for same in ["src/auth/jwt.py", "C++", "std::vec", "--force", "a AND", '"']],
        ("连接", "数据库连接池已满"),
        ("user id", "getUserId"),
        ("cafe", "Cafe\u0301"),
        ("weasyprint", "Rendered with WeasyPrint."),
        ("utf8", "UTF-8"),
        ("when do tokens expire?", "The token expired"),
        ("❤", "thanks ❤️"),
    ],
)
def test_sqlite_finds_every_query_term(query, stored):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5(terms, tokenize='ascii')")
        db.execute("INSERT INTO t VALUES (?)", [" ".join(terms(stored))])
        assert db.execute("SELECT 1 FROM t(?)", [" ".join(query_terms(query))]).fetchall()


def test_a_query_loses_repeats_and_stop_words_unless_nothing_is_left():
    assert query_terms("Why does the cache evict the cache?") == ["cach", "evict"]
    assert query_terms("to be or not to be") == ["to", "be", "or", "not"]


def test_no_content_word_shares_a_stem_with_a_stop_word():
    assert not STOP_TERMS & set(terms("May exception mining owned evening use one"))


def test_a_long_query_keeps_its_last_word():
    assert "zebra" in query_terms(" ".join(f"frame{n}" for n in range(2000)) + " zebra")


def test_a_long_word_is_cut():
    assert terms("x" * 1000) == ["x" * 64]


def test_threads_agree():
    words = [f"connected{'x' * 64} running{n} generously" for n in range(200)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(terms, words)) == [terms(word) for word in words]


def test_normalising_by_blocks_keeps_an_accent_with_its_letter():
    assert nfkc("x" + "e\u0301" * 500) == "x" + "é" * 500


@quick
@given(texts)
def test_a_term_is_never_syntax(text):
    for term in terms(text):
        assert 0 < len(term) <= 64
        assert term == term.lower()
        assert all(unicodedata.category(char)[0] in "LMN" for char in term)


@quick
@given(texts)
def test_any_text_but_blank_is_found_by_itself(text):
    assert bool(query_terms(text)) == bool(text.strip())
    assert set(query_terms(text)) <= set(terms(text))
