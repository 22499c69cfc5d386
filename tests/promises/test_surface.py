"""The public surface may only grow."""

import ast
import json

import pytest
from pydantic import Field, create_model

from graphlore.catalog import CATALOG
from tests.features.erasure.test_places import unlisted
from tools import tour
from tools.surface import python_api, reading, snapshot
from tools.tour.stage import set_up


def test_it_holds_all_that_was_promised_and_is_all_recorded(tmp_path):
    with set_up(tmp_path / "tour", embedder="none") as stage:
        tour.take(stage)
        surface = reading.read(stage)
    assert not unlisted(stage.home), "list each in a `Place` of features/erasure, for `forget`"
    promised = snapshot.load(snapshot.PATH)
    snapshot.check(promised, surface)

    uncalled = CATALOG.verbs.keys() - stage.results.keys()
    assert not uncalled, "call each in tools/tour, so that its result is recorded"
    unwritten = reading.event_types() - {event["type"] for event in stage.events()}
    assert not unwritten, "write each in tools/tour, so that the next release's home has one"
    recorded = (name for name in surface if name in promised or not reading.is_nested(name))
    new = [name for name in recorded if surface[name] != promised.get(name)]
    assert not new, "the surface has grown: run `make docs`, and commit the result"


def arguments(**fields):
    return dict(reading.of_fields("argument", create_model("Arguments", **fields)))


def function(parameters):
    return dict(python_api.described("f", ast.parse(f"def f({parameters}): ...").body[0]))


def results(**fields):
    return dict(reading.of_results({"recall": [fields]}))


TEN = arguments(limit=(int, Field(10, le=200)))
HITS = results(hits=[{"id": "a", "score": 1.5}])


@pytest.mark.parametrize(
    ("was", "now", "said"),
    [
        (TEN, arguments(most=(int, 10)), "argument limit is gone"),
        (TEN, arguments(limit=(str, 10)), "accepts"),
        (TEN, arguments(limit=(int, 5)), "default was 10, and is now 5"),
        (TEN, arguments(limit=(int, ...)), "default was 10"),
        (TEN, arguments(limit=(int, Field(10, le=100))), "limits"),
        (TEN, arguments(limit=(int, Field(10, ge=1, le=200))), "limits"),
        (HITS, results(hits=[{"id": "a"}]), r"hits\[\].score is gone"),
        (HITS, results(hits=[{"id": 1, "score": 1.5}]), "types"),
        (function("a, b=1"), function("b, a=1"), "positional"),
        (function("a, b=1"), function("a, *, b=1"), "positional"),
        (function("a, b=1"), function("a, b=1, /"), "takes"),
        (function("a, b=1"), function("a, b=2"), "defaults"),
        (function("a, **more"), function("a"), "takes"),
        (function("a"), function("a, *, b"), "requires"),
    ],
)
def test_a_change_that_breaks_a_caller_is_refused(was, now, said):
    with pytest.raises(snapshot.BrokenPromise, match=said):
        snapshot.check(was, now)


def test_a_verb_may_not_require_a_new_argument():
    was = CATALOG.verbs["recall"]
    stricter = create_model("Recall", __base__=was.arguments, reason=(str, ...))
    now = type(was)(**vars(was) | {"arguments": stricter})
    with pytest.raises(snapshot.BrokenPromise, match="verb recall: requires"):
        snapshot.check(*(dict(reading.of_verb(each)) for each in (was, now)))


@pytest.mark.parametrize(
    ("was", "now"),
    [
        (TEN, arguments(limit=(int | str, 10), more=(bool, False))),
        (TEN, arguments(limit=(int, Field(10, le=500)))),
        (HITS, results(hits=[{"id": "a", "score": 1, "flags": []}], elided=0)),
        (function("a, b"), function("a, b=1, c=2, *, d=3")),
    ],
)
def test_growth_is_recorded_and_is_then_a_promise(was, now, tmp_path):
    path = tmp_path / "surface.json"
    path.write_text(json.dumps(was))
    snapshot.grow(path, now)
    with pytest.raises(snapshot.BrokenPromise):
        snapshot.grow(path, was)
    assert snapshot.load(path) == now


@pytest.mark.parametrize(
    "name",
    [
        "verb recall",
        "verb recall argument as_of",
        "result recall: hits[].cite",
        "tool more in the default listing",
        "command graphlore key create",
        "route GET /healthz",
        "setting neo4j_uri",
        "metric graphlore_errors_total",
        "event memory.recorded",
        "python graphlore.open",
        "error NotFound",
    ],
)
def test_regenerating_cannot_erase_an_entry(name, tmp_path):
    path = tmp_path / "surface.json"
    path.write_bytes(snapshot.PATH.read_bytes())
    surface = snapshot.load(path)
    del surface[name]
    with pytest.raises(snapshot.BrokenPromise) as refusal:
        snapshot.grow(path, surface)
    assert f"{name} is gone" in str(refusal.value)
    assert path.read_bytes() == snapshot.PATH.read_bytes()
