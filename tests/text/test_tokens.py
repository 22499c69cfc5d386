import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.text.tokens import clip, count_tokens

quick = settings(derandomize=True, deadline=None, max_examples=100)
texts = st.text() | st.text("aeqB1 .\n\r\t连…\ud83d", min_size=20)


# The larger of the counts by cl100k_base and o200k_base.
@pytest.mark.parametrize(
    ("text", "real", "most_over"),
    [
        ("We moved the jobs to a queue last week, and the site has been faster since.", 18, 1.25),
        ("def add(a: int, b: int) -> int:\n    return a + b\n", 19, 1.6),
        ("9fceb02d0ae598e95dc970b74767f19372d61af8", 22, 1.4),
        ("2026-01-02T03:04:05Z", 13, 1.4),
        ("数据库连接池已满，请稍后重试。", 13, 3),
        ("🚀🎉🔥👍", 12, 1.4),
        ("xkqzjv wpfhgb mzrtqk vbnxcl", 18, 1.7),
    ],
)
def test_the_estimate_is_a_little_over(text, real, most_over):
    assert real <= count_tokens(text) <= real * most_over


def test_text_is_clipped_to_a_budget():
    assert clip("short", 10) == "short"
    assert clip("word " * 200_000, 3) == "word word…"
    assert clip("word", 0) == ""
    with pytest.raises(ValueError, match="negative"):
        clip("word", -1)


@quick
@given(texts)
def test_more_text_never_costs_less(text):
    counts = [count_tokens(text[:n]) for n in range(len(text) + 1)]
    assert counts == sorted(counts)
    assert counts[0] == 0
    assert counts[-1] >= len(text) / 4


@quick
@given(texts, st.integers(1, 30))
def test_clip_keeps_the_longest_prefix_that_fits(text, budget):
    clipped = clip(text, budget)
    assert count_tokens(clipped) <= budget
    if count_tokens(text) <= budget:
        assert clipped == text
    else:
        assert clipped == text[: len(clipped) - 1] + "…"
        assert count_tokens(text[: len(clipped)] + "…") > budget
