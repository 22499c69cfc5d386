"""When a fact held, and when we knew it."""

import secrets
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphlore import InvalidInput, NotFound
from tests.disk import texts


def ports(memory, **when):
    return sorted(texts(memory.recall("port", **when)))


def recorded_at(memory, written):
    return memory.show(written["id"])["recorded_at"]


def test_a_backdated_correction_leaves_the_earlier_belief_answerable(memory):
    first = memory.remember("port 80", key="port", at="2024-01-01")
    second = memory.remember("port 443", key="port", at="2024-03-01")
    assert second["superseded"] == [first["id"]]
    assert ports(memory) == ports(memory, as_of="2024-03-01") == ["port 443"]
    assert ports(memory, as_of="2024-02-01") == ["port 80"]
    assert ports(memory, as_of="2023-12-31") == []
    assert ports(memory, as_of="2024-04-01", known_at=recorded_at(memory, first)) == ["port 80"]
    flags = {hit["text"]: hit["flags"] for hit in memory.recall("port", history=True)["hits"]}
    assert flags == {"port 80": ["superseded"], "port 443": []}
    assert [v["text"] for v in memory.show(first["id"])["history"]] == ["port 80", "port 443"]


def day(number):
    return (datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=number)).isoformat()


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(days=st.lists(st.integers(1, 4), min_size=3, max_size=5), data=st.data())
def test_versions_in_any_arrival_order_agree_with_an_oracle(memory, days, data):
    project = secrets.token_hex(8)
    ids = [
        memory.remember(f"port v{n}", key="port", at=day(on), kind="turn", project=project)["id"]
        for n, on in enumerate(days)
    ]
    known = [memory.show(id, project=project)["recorded_at"] for id in ids]
    arrivals = st.integers(0, len(days) - 1)
    forgotten = data.draw(st.sets(arrivals, max_size=1))
    for n in forgotten:
        memory.forget(ids[n], project=project)
    if data.draw(st.booleans()):
        memory.rebuild(project=project)

    def oracle(as_of, arrived):
        begun = [(on, n) for n, on in enumerate(days[:arrived]) if on <= as_of]
        return [f"port v{n}" for _, n in sorted(begun)[-1:] if n not in forgotten]

    last = data.draw(arrivals)
    for as_of in range(5):
        when = {"as_of": day(as_of), "project": project}
        assert ports(memory, **when) == oracle(as_of, len(days))
        assert ports(memory, known_at=known[last], **when) == oracle(as_of, last + 1)


def test_a_key_has_one_current_version_after_a_correction_that_predates_its_target(memory):
    wrong = memory.remember("port wrong", key="port", at=day(5))
    right = memory.remember("port right", key="port", at=day(1), supersedes=[wrong["id"]])
    assert ports(memory) == ports(memory, as_of=day(6)) == ["port right"]
    assert memory.remember("port next", key="port", at=day(9))["superseded"] == [right["id"]]
    assert ports(memory) == ["port next"]


def test_a_correction_of_a_middle_version_ends_where_the_next_begins(memory):
    wrong = memory.remember("port wrong", key="port", at=day(5))
    memory.remember("port next", key="port", at=day(9))
    memory.remember("port right", key="port", at=day(1), supersedes=[wrong["id"]])
    assert ports(memory, as_of=day(6)) == ["port right"]
    assert ports(memory) == ["port next"]


def test_a_future_version_waits_for_its_day(memory):
    memory.remember("port 80", key="port")
    memory.remember("port 443", key="port", at="2999-01-01")
    assert [(h["text"], h["flags"]) for h in memory.recall("port")["hits"]] == [("port 80", [])]
    assert ports(memory, as_of="2999-01-02") == ["port 443"]


def test_supersedes_replaces_just_the_memories_that_it_names(memory):
    a, b, _ = (memory.remember(f"port {name}")["id"] for name in ("80", "81", "82"))
    assert memory.remember("port 443", supersedes=[a, b, a])["superseded"] == [a, b]
    with pytest.raises(NotFound, match=r"supersedes: .*'nosuch'"):
        memory.remember("port refused", supersedes=["nosuch"])
    assert ports(memory) == ["port 443", "port 82"]


def test_only_a_key_or_an_id_supersedes(memory):
    memory.remember("api uses Redis")
    assert memory.remember("worker uses Kafka")["superseded"] == []
    hits = memory.recall("api worker")["hits"]
    assert len(hits) == 2
    assert not any("superseded" in hit["flags"] for hit in hits)


def test_the_same_ref_and_content_again_writes_nothing(memory):
    first = memory.remember("port 80", ref="r1", meta={"a": 1, "b": 2})
    again = memory.remember("port 80", ref="r1", meta={"b": 2, "a": 1})
    assert (again["id"], again["cite"]) == (first["id"], first["cite"])
    assert memory.status()["events"] == first["seq"]
    assert memory.remember("port 81", ref="r1")["id"] != first["id"]


def test_a_ttl_runs_from_when_the_fact_began(memory):
    memory.remember("port closed", at=day(0), ttl="7d")
    memory.remember("port open", ttl="7d")
    assert ports(memory) == ["port open"]
    assert ports(memory, as_of=day(6)) == ["port closed"]
    assert ports(memory, as_of=day(7)) == ports(memory, now="2999-01-01") == []
    flags = {hit["text"]: hit["flags"] for hit in memory.recall("port", history=True)["hits"]}
    assert flags == {"port closed": ["expired"], "port open": []}


@pytest.mark.parametrize("at", ["0001-01-02", "1969-12-31T23:59:59.5Z", "9999-12-31"])
def test_a_far_date_is_kept_or_refused_by_name(memory, at):
    try:
        id = memory.remember("port far", at=at, ttl="3650d")["id"]
    except InvalidInput as error:
        assert str(error).startswith("at: ")
    else:
        assert memory.show(id)["at"][:10] == at[:10]
        assert ports(memory, history=True) == ["port far"]


def test_a_retraction_outlives_a_rebuild(memory):
    written = memory.remember("port 80")
    believed = recorded_at(memory, written)
    retraction = memory.retract(written["id"], "a typo")
    assert memory.retract(written["id"]) == retraction
    for _ in range(2):
        assert ports(memory) == []
        assert ports(memory, known_at=believed) == ["port 80"]
        assert memory.recall("port", history=True)["hits"][0]["flags"] == ["retracted"]
        assert memory.show(written["id"])["retraction"]["why"] == "a typo"
        memory.rebuild()
