from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.text.times.moments import parse_duration, parse_moment, stamp

quick = settings(derandomize=True, deadline=None, max_examples=200)
moments = st.datetimes(timezones=st.just(UTC)).filter(lambda moment: moment.year < 9999)
fragments = ["2023", "1", "05", "99", "May", "Sat", "pm", "EST", "inf", "²", *"-/:.+ TZPdhm"]
values = st.lists(st.sampled_from(fragments)).map("".join) | st.text() | st.floats() | st.integers()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2023-05-08T13:56:00+02:00", "2023-05-08T11:56"),
        ("2023-05-08 13:56", "2023-05-08T13:56"),
        ("20230508", "2023-05-08"),
        ("8 May 2023", "2023-05-08"),
        ("May 8, 2023 1:56 pm", "2023-05-08T13:56"),
        ("2023/05/20 (Sat) 02:21", "2023-05-20T02:21"),
        ("Mon, 08 May 2023 13:56:00 -0700 (PDT)", "2023-05-08T20:56"),
        ("Mon, 08 May 2023 13:56:00 EST", "2023-05-08T18:56"),
        ("8 May 2023 10:00 GMT+2", "2023-05-08T08:00"),
        ("25/12/2024", "2024-12-25"),
        ("02/02/2024", "2024-02-02"),
        ("29 Feb 2024", "2024-02-29"),
        ("May 2023", "2023-05-01"),
        ("2023-05", "2023-05-01"),
        ("2023", "2023-01-01"),
        ("1700000000", "2023-11-14T22:13:20"),
        (1700000000.5, "2023-11-14T22:13:20.5"),
        *[(value, "2023-11-14T22:13:20") for value in [1.7e12, "1700000000000", 17 * 10**14]],
        *[(value, "2025-01-01") for value in [2025, 2025.0]],
        *[(value, "2025-03-01") for value in [202503, "202503"]],
        (20250304, "2025-03-04"),
        (202503041530, "2025-03-04T15:30"),
        ("20250304153007", "2025-03-04T15:30:07"),
        (date(2023, 5, 8), "2023-05-08"),
        (datetime.fromisoformat("2023-05-08T01:00"), "2023-05-08T01:00"),
    ],
)
def test_a_time_is_parsed(value, expected):
    assert parse_moment(value) == datetime.fromisoformat(expected).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("value", "why"),
    [
        ("01/02/2024", "2024-01-02.*2024-02-01"),
        ("8 May 2023 10:00 IST", "unknown time zone IST"),
        ("8 May 2023 10:00 CET+1", "only the offset"),
        *[(value, "four-digit year") for value in ["May 8", "10:30", "Monday", "25/12/24"]],
        *[(value, "not a date") for value in ["banana", "", "2023-02-30", True, float("nan")]],
        *[(value, "9998") for value in ["9999-01-01", "0001-01-01T00:00+01:00"]],
        *[(value, "ambiguous") for value in [0, 30, -0.5, 3600, "86400", 250304, 2025.03]],
        *[(value, "not a date") for value in [202513, "20250230", float("inf"), 10**30]],
    ],
)
def test_a_bad_time_is_refused(value, why):
    with pytest.raises(ValueError, match=why):
        parse_moment(value)


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["90s", "1.5m", "1m 30s", "1M30S", "PT1M30S"], timedelta(seconds=90)),
        (["12h", "12 Hours", timedelta(hours=12)], timedelta(hours=12)),
        (["14d", "2w", "14 days", "P14D", "P2W", "1 week and 7 days"], timedelta(days=14)),
        (["P1M", "1 month", "1MO", "a month", "One Month"], timedelta(days=30)),
    ],
)
def test_a_duration_is_parsed(spellings, expected):
    assert set(map(parse_duration, spellings)) == {expected}


@pytest.mark.parametrize(
    "value", ["", "soon", "P", "5 parsecs", "-1d", "0s", 0, -1, True, float("nan"), "1001y"]
)
def test_a_bad_duration_is_refused(value):
    with pytest.raises(ValueError, match="duration"):
        parse_duration(value)


@pytest.mark.parametrize("value", [30, "30", 1.5, 86400, "6M", "6 M", "1Y6M", "1y6m", "2M 3D"])
def test_an_ambiguous_duration_is_refused_as_such(value):
    with pytest.raises(ValueError, match="ambiguous"):
        parse_duration(value)


def test_a_stamp_has_a_fixed_width():
    assert stamp(datetime(26, 1, 2, 3, 4, 5, tzinfo=UTC)) == "0026-01-02T03:04:05.000000Z"


@quick
@given(moments, moments)
def test_stamps_sort_as_time_does_and_read_back(a, b):
    assert (stamp(a) < stamp(b)) == (a < b)
    assert parse_moment(stamp(a)) == a


@quick
@given(values)
def test_a_value_is_read_or_refused(value):
    with suppress(ValueError):
        assert parse_moment(value).tzinfo is UTC
    with suppress(ValueError):
        assert parse_duration(value) > timedelta(0)
