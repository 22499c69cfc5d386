from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphlore.text.question_shape import bounding_event, parts_of, shape_of
from graphlore.text.times.spans import MONTHS, named_span

NOW = datetime(2024, 6, 19, 12, tzinfo=UTC)  # a Wednesday


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("in March", "2024-03-01", "2024-04-01"),
        ("in November", "2023-11-01", "2023-12-01"),
        ("on 8 May, 2023", "2023-05-08", "2023-05-09"),
        ("on Oct 3rd", "2023-10-03", "2023-10-04"),
        ("on 2023-12-31", "2023-12-31", "2024-01-01"),
        ("during 2022", "2022-01-01", "2023-01-01"),
        ("in Q4 2023", "2023-10-01", "2024-01-01"),
        ("yesterday", "2024-06-18", "2024-06-19"),
        ("last Friday", "2024-06-14", "2024-06-15"),
        ("last week", "2024-06-10", "2024-06-17"),
        ("last weekend", "2024-06-15", "2024-06-17"),
        ("last month", "2024-05-01", "2024-06-01"),
        ("this year", "2024-01-01", "2025-01-01"),
        ("in the past 10 days", "2024-06-09", "2024-06-19"),
        ("two weeks ago", "2024-06-02", "2024-06-09"),
        ("before March", "0001-02-01", "2024-03-01"),
        ("since last month", "2024-05-01", "9998-01-01"),
        ("between March and May 2023", "2023-03-01", "2023-06-01"),
    ],
)
def test_a_time_is_resolved_against_now(text, start, end):
    span = named_span(f"What happened {text}?", NOW)
    assert [moment.date().isoformat() for moment in span] == [start, end]


@pytest.mark.parametrize(
    "text", ["It may fail", "port 2024", "on 31 Smarch", "the last week of work", "version 2.0"]
)
def test_other_words_name_no_time(text):
    assert named_span(text, NOW) is None


WORDS = [*MONTHS, "in", "last", "this", "before", "since", "between", "and", "to", "of", "ago"]
WORDS += ["the", "past", "or", "first", "week", "year", "days", "yesterday", "how", "long", "did"]
WORDS += ["0", "3", "31", "999", "2023", "2024-02-30", "q1", ",", "?"]


@given(
    st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join),
    st.datetimes(max_value=datetime(9998, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
)
def test_any_words_give_a_span_in_order_or_none(text, now):
    span = named_span(text, now)
    assert span is None or span.start <= span.end
    assert all(part in text for part in parts_of(text))
    event = bounding_event(text)
    assert event is None or event.name in text


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("How long between the outage and the fix?", ["the outage", "the fix"]),
        ("Which came first, the audit or the launch?", ["the audit", "the launch"]),
        ("How many days after we froze did we ship?", ["we froze", "we ship"]),
        ("Who owns billing and where is it hosted?", ["Who owns billing", "where is it hosted"]),
        ("Where are logs and metrics kept?", []),
    ],
)
def test_a_compound_question_is_split_into_parts(text, parts):
    assert parts_of(text) == parts


@pytest.mark.parametrize(
    ("text", "about_change"),
    [
        ("How has the queue changed?", True),
        ("history of the retry policy", True),
        ("When did the port change?", True),
        ("How do I change the port?", False),
        ("Where is shell history kept?", False),
    ],
)
def test_a_question_about_change_is_told_from_one_about_changing(text, about_change):
    assert shape_of(text).about_change == about_change


@pytest.mark.parametrize(
    ("text", "wants_list"),
    [
        ("Which build tools does Ann use?", True),
        ("What are the names of Ann's cats?", True),
        ("Where has Ann worked?", True),
        ("How many talks did Ann give?", True),
        ("How many days did the move take?", False),
        ("Which class does Ann teach?", False),
        ("What is the status of Ann's patches?", False),
    ],
)
def test_a_question_for_several_things_is_told_from_one_for_one(text, wants_list):
    assert shape_of(text).wants_list == wants_list
