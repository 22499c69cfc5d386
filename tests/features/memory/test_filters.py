"""`recall` with `since`, `until` and `tags`."""

import pytest

from graphlore.errors import InvalidInput
from graphlore.features.memory.recall import Recall
from graphlore.recall import lanes
from graphlore.runtime.verb import parse


def found(memory, query, **filters):
    return {hit["id"] for hit in memory.recall(query, **filters)["hits"]}


def test_better_matches_outside_the_filters_crowd_nothing_out(model, memory, monkeypatch):
    monkeypatch.setattr(lanes, "LANE_WIDTH", 3)
    long = "The cafeteria has a new menu. " * 60 + "A refund in billing.py was slow."
    wanted = memory.remember(long, tags=["Payments", "#incident"], at="2024-03-05T15:00:00Z")["id"]
    for n in range(6):
        at = f"2024-0{n % 2 * 2 + 2}-1{n}"
        memory.remember(f"Refund {n} in billing.py timed out.", tags="payments", at=at)

    for query in ("refund timed out", "billing.py", "money given back to a customer"):
        for filters in (
            {"tags": "INCIDENT"},
            {"tags": ["payments,incident"]},
            {"since": "2024-03-05", "until": "2024-03-05"},
        ):
            assert found(memory, query, limit=2, **filters) == {wanted}
    assert not found(memory, "refund", tags=["incident", "other"])
    assert not found(memory, "Which refund timed out in April 2024?", until="2024-01")
    assert memory.show(wanted)["tags"] == ["payments", "incident"]
    assert memory.doctor()["ok"]

    memory.forget(wanted)
    assert not found(memory, "refund", tags="incident", history=True)


def test_an_update_outside_the_filters_is_not_shown_but_flags_the_hit(memory):
    old = memory.remember("The API listens on port 8080.", at="2024-01-10")["id"]
    memory.remember("The API now listens on port 9090.", at="2024-06-10")

    (hit,) = memory.recall("Which port does the API listen on?", until="2024-02")["hits"]
    text = memory.recall("Which port does the API listen on?", until="2024-02", format="text")

    assert (hit["id"], hit["flags"]) == (old, ["outdated"])
    assert "8080" in text
    assert "9090" not in text


def test_filters_reach_relations_episodes_and_rules(memory):
    ids = {}
    for year in ("2023", "2024"):
        given = {"at": f"{year}-05-01", "tags": f"y{year}"}
        ids[year] = [
            memory.remember(text, **given, **more)["id"]
            for text, more in [
                (f"Noted in {year}.", {"facts": [[f"app{year}", "uses", "Redis"]]}),
                (f"Fixed the parser of {year}.", {"kind": "episode", "session": year}),
                (f"Never edit lock{year} by hand.", {"kind": "rule"}),
            ]
        ]
    questions = ["What depends on Redis?", "What did we do last session?", "edit by hand"]

    for filters in ({"tags": "y2023"}, {"until": "2023"}):
        for question, id in zip(questions, ids["2023"], strict=True):
            assert id in found(memory, question, **filters) <= set(ids["2023"])
        assert memory.recall(questions[0], **filters)["answer"]["summary"].endswith("1 directly.")


def test_the_same_words_with_a_new_tag_are_found_by_it(memory):
    memory.remember("Staging is frozen.")
    memory.remember("Staging is frozen.", tags="ops")
    assert found(memory, "staging", tags="ops")


@pytest.mark.parametrize(
    ("until", "last"),
    [
        ("2024", "2024-12-31T23:59"),
        ("2024-02", "2024-02-29T23:59"),
        ("2024-02-01", "2024-02-01T23:59"),
        ("2024-01-01", "2024-01-01T23:59"),
        ("2024-02-01T00:00:00Z", "2024-02-01T00:00"),
    ],
)
def test_until_includes_the_whole_day_month_or_year(until, last):
    assert parse(Recall, {"query": "x", "until": until}).until.isoformat().startswith(last)


def test_a_span_that_runs_backwards_is_refused():
    with pytest.raises(InvalidInput, match="since: is later than until"):
        parse(Recall, {"query": "x", "since": "2024", "until": "2023"})
