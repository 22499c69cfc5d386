"""Turns a View into conditions that are valid in both SQL and Cypher, list brackets apart."""

from datetime import datetime

from graphlore.store.changes import audience
from graphlore.store.contract import View


def conditions(view: View) -> tuple[list[str], dict[str, datetime | str]]:
    """Comparisons that a visible memory passes, each starting with a property's name.

    The store must also test the view's tags, and under `needs_timeline` see that no `ended_at` up
    to $as_of has its `end_known_at` up to $known_at.
    """
    tests = ["valid_from <= $until", "audience IN [$shared, $own]"]
    values: dict[str, datetime | str] = {"as_of": min(view.as_of, view.held_since)}
    values["until"] = min(view.as_of, view.until)
    values |= {"shared": audience(None), "own": audience(view.agent)}
    if view.since:
        tests.append("valid_from >= $since")
        values["since"] = view.since
    if view.notes_only:
        tests.append("tier = 'note'")
    if view.kind:
        tests.append("kind = $kind")
        values["kind"] = view.kind
    if view.known_at:
        tests.append("recorded_at <= $known_at")
        values["known_at"] = view.known_at
    if not view.history:
        tests.append("expires_at > $now")
        values["now"] = view.now
        if view.known_at:
            tests.append("retracted_at > $known_at")
        else:
            tests += ["valid_to > $as_of", "status = 'current'"]
    return tests, values


def needs_timeline(view: View) -> bool:
    """Whether the view asks what was known at an earlier time to be current."""
    return view.known_at is not None and not view.history
