"""A clock that was ahead or behind, and is right again."""

import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphlore
from graphlore.log.dates import Dated, Dates, plan
from graphlore.log.event import Event
from tests import disk
from tests.disk import texts

YEAR = timedelta(days=365)
WRONG = pytest.mark.parametrize(
    "error",
    [YEAR, timedelta(hours=2), -YEAR, timedelta(hours=-2)],
    ids=["+1y", "+2h", "-1y", "-2h"],
)


@contextmanager
def clock_off_by(error):
    class Anything(type):
        def __instancecheck__(cls, value):
            return isinstance(value, datetime)

    class Wrong(datetime, metaclass=Anything):
        now = staticmethod(lambda zone: datetime.now(zone) + error)
        fromisoformat = datetime.fromisoformat

    with pytest.MonkeyPatch.context() as patch:
        for name, module in list(sys.modules.items()):
            if name.startswith("graphlore.") and vars(module).get("datetime") is datetime:
                patch.setattr(module, "datetime", Wrong)
        patch.setattr(time, "time", lambda real=time.time: real() + error.total_seconds())
        yield


def age(memory, written):
    return abs(
        datetime.now(UTC) - datetime.fromisoformat(memory.show(written["id"])["recorded_at"])
    )


def check(memory, name):
    return next((each for each in memory.doctor()["checks"] if each["name"] == name), None)


@WRONG
def test_expiry_and_dates_are_right_once_the_clock_is(memory, error):
    memory.remember("walrus before", ttl="1h")
    with clock_off_by(error):
        during = memory.remember("walrus during", ttl="1h")
    assert sorted(texts(memory.recall("walrus"))) == ["walrus before", "walrus during"]
    after = memory.remember("walrus after", ttl="1h")
    for _ in range(2):
        answer = memory.recall("walrus")
        assert len(answer["hits"]) == 3 and not answer["degraded"]
        assert max(age(memory, during), age(memory, after)) < timedelta(minutes=5)
        assert not memory.recall("walrus", now=datetime.now(UTC) + timedelta(minutes=61))["hits"]
        memory.rebuild()
    assert memory.verify()["ok"] and memory.verify(during["cite"])["ok"]


@WRONG
def test_versions_of_a_key_follow_the_log_and_known_at_finds_each(memory, error):
    ids, moments = [], []
    for port, off in enumerate([timedelta(), error, timedelta()]):
        with clock_off_by(off):
            written = memory.remember(f"walrus port {port}", key="port")
            assert texts(memory.recall("walrus")) == [f"walrus port {port}"]
        assert written["superseded"] == ids[-1:]
        ids.append(written["id"])
        moments.append(datetime.now(UTC))
    for view in ("known_at", "as_of"):
        for port in (1, 2):
            found = memory.recall("walrus", **{view: moments[port]})
            assert texts(found) == [f"walrus port {port}"]


def test_a_clock_that_is_behind_still_replaces_a_version_with_a_given_date(memory):
    today = datetime.now(UTC)
    standing = memory.remember("walrus may", key="k", at=today - timedelta(days=10))
    memory.remember("walrus april", key="k", at=today - timedelta(days=40))
    with clock_off_by(-YEAR):
        assert memory.remember("walrus now", key="k")["superseded"] == [standing["id"]]
    assert texts(memory.recall("walrus")) == ["walrus now"]
    assert texts(memory.recall("walrus", as_of=today - timedelta(days=20))) == ["walrus april"]


def test_a_log_that_began_under_a_wrong_clock_keeps_the_dates_that_were_given(store):
    with clock_off_by(YEAR), graphlore.open() as memory:
        memory.remember("walrus old", at="2020-05-01")
        new = memory.remember("walrus new")
    with graphlore.open() as memory:
        assert age(memory, new) < timedelta(minutes=5)
        assert texts(memory.recall("walrus", as_of="2020-06-01")) == ["walrus old"]


def test_a_read_under_a_clock_that_is_behind_changes_no_date_for_good(memory):
    written = memory.remember("walrus")
    before = memory.show(written["id"])
    with clock_off_by(-YEAR):
        assert texts(memory.recall("walrus")) == ["walrus"]
    assert memory.show(written["id"]) == before


def test_a_correction_stands_when_the_wrong_date_comes(memory):
    memory.remember("walrus before")
    with clock_off_by(YEAR):
        wrong = memory.remember("walrus during")
    after = memory.remember("walrus after")
    with clock_off_by(timedelta(days=30)):
        memory.remember("walrus later")
    with clock_off_by(2 * YEAR):
        dates = [memory.show(each["id"])["recorded_at"] for each in (wrong, after)]
    assert max(map(datetime.fromisoformat, dates)) < datetime.now(UTC)


def test_two_processes_whose_clocks_disagree_stop_correcting_each_other():
    with graphlore.open() as right, graphlore.open() as behind:
        for turn in range(10):
            right.remember(f"walrus right {turn}", key="k")
            with clock_off_by(-YEAR):
                behind.remember(f"walrus behind {turn}", key="k")
        assert texts(right.recall("walrus")) == ["walrus behind 9"]
    assert disk.segment().read_text().count("log.redated") == 6


def test_a_lease_from_a_clock_that_was_ahead_ends():
    with graphlore.open() as memory:
        memory.task_add(title="Feed the walrus")
        with clock_off_by(YEAR):
            memory.task_claim(ttl="1s")
        time.sleep(1.1)
        assert [task["state"] for task in memory.task_list()["tasks"]] == ["ready"]


@WRONG
def test_a_replay_goes_on_past_a_wrong_date(error):
    with graphlore.open() as memory:
        start = datetime.now(UTC)
        memory.remember("walrus before")
        with clock_off_by(error):
            memory.remember("walrus during")
            memory.recall("walrus")
            memory.workspace.project().activity.flush()
        memory.remember("walrus after")
        told = memory.replay(since=start, until=datetime.now(UTC), format="text")
        assert all(f"walrus {when}" in told for when in ("before", "during", "after"))


@pytest.mark.parametrize("redate", [True, False])
def test_doctor_names_the_events_that_are_dated_in_the_future(redate):
    with graphlore.open(redate=redate) as memory:
        memory.remember("walrus")
        assert check(memory, "clock") is None
        with clock_off_by(YEAR):
            memory.remember("narwhal")
        clock = check(memory, "clock")
        assert clock["ok"] == redate and "event 3 is dated in the future" in clock["detail"]


MOMENTS = st.datetimes(datetime(1970, 1, 1), datetime(2200, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001


@given(st.lists(MOMENTS, max_size=12), MOMENTS)
def test_corrected_dates_rise_with_the_sequence_and_are_never_in_the_future(stamps, now):
    dates = Dates(now, tuple(plan([Dated(*each) for each in enumerate(stamps, 1)], now)))
    events = [Event(seq, "", at, "", "", {}, "", "", {}) for seq, at in enumerate(stamps, 1)]
    corrected = [dates.applied(event).at for event in events]
    assert [*corrected, now] == sorted([*corrected, now])
    assert Dates.unpacked(dates.packed()) == dates
    assert bool(dates.moves) == ([*stamps, now] != sorted([*stamps, now]))
