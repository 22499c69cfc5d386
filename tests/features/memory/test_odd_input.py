"""Text stays text, whatever it looks like."""

import pytest

from graphlore import InvalidInput
from graphlore.text.fence import to_json
from graphlore.text.tokens import count_tokens
from tests.disk import texts


def test_query_syntax_is_only_text(memory):
    odd = ["src/auth/jwt.py", "C++", "std::vec", "--force", "a AND", '"', "NEAR(x*", "scope:[1 TO"]
    for text in odd:
        memory.remember(text, kind="turn")
    for text in odd:
        answer = memory.recall(text)
        assert (text in texts(answer), answer["degraded"]) == (True, []), text


def test_one_rare_token_in_a_long_stack_trace_is_found(memory):
    frames = [f"frame{n}x" for n in range(2000)]
    for _ in range(3):  # so that nearly every word of the trace is a stored one
        memory.remember(" ".join(frames), kind="turn")
    memory.remember("Raise the pool size on zqdeadlock")
    trace = " ".join([*frames[:1500], "zqdeadlock", *frames[1500:]])
    assert "Raise the pool size on zqdeadlock" in texts(memory.recall(trace))


def test_another_project_is_never_searched(memory):
    memory.remember("walrus walrus", project="a")
    memory.remember("a walrus among many other words", project="b")
    assert texts(memory.recall("walrus", project="b")) == ["a walrus among many other words"]


def test_meta_comes_back_equal(memory):
    meta = {"a": {"b": [1, "x", None]}, "n": 1180591620717411303424, "f": 0.1, "body": {}}
    id = memory.remember("walrus", meta=meta)["id"]
    memory.rebuild()
    assert memory.show(id)["meta"] == meta
    assert texts(memory.recall("walrus")) == ["walrus"]


def test_the_tokeniser_finds_parts_of_words(memory):
    pairs = {"连接": "数据库连接池已满", "user id": "getUserId", "cafe": "Café"}
    for text in pairs.values():
        memory.remember(text)
    assert {query: texts(memory.recall(query))[0] for query in pairs} == pairs


def test_no_odd_event_stalls_the_projection(memory):
    with pytest.raises(InvalidInput, match=r"text: .*surrogate"):
        memory.remember("half \ud83d")
    with pytest.raises(InvalidInput, match=r"about.*limit"):
        memory.remember("long name", about=["x" * 20_000])
    with pytest.raises(InvalidInput, match=r"about.*control character"):
        memory.remember("odd name", about=["n\0ul"])
    names = dict.fromkeys(("key", "ref", "session", "kind"), "n\0ul")
    odd = ["a \0 narwhal", "\0", "\u200b", "x" * 40_000, "src/" + "y" * 20_000 + ".py", "ﷺ" * 3000]
    ids = [memory.remember(text, **names)["id"] for text in odd]
    memory.remember("wide", session="😀" * 512, about=["ﷺ" * 100])
    memory.remember("an ordinary walrus")
    answer = memory.recall("walrus")
    assert (texts(answer), answer["degraded"]) == (["an ordinary walrus"], [])
    assert [memory.show(id)["text"] for id in ids] == odd
    assert "a \0 narwhal" in texts(memory.recall("narwhal", history=True))


def test_a_huge_memory_fits_a_small_budget(memory):
    filler = "Nothing of note happened on this line. " * 13_000
    memory.remember(f"{filler}The walrus sleeps on the ice. {filler}", kind="turn")
    text = memory.recall("walrus sleeps", max_tokens=500, format="text")
    data = to_json(memory.recall("walrus sleeps", max_tokens=500))
    for reply in (text, data):
        assert "walrus sleeps" in reply
        assert count_tokens(reply) <= 500
