"""One suite for every store. Its changes are those that real events project to."""

import random
import secrets
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from graphlore.embed.model import unit
from graphlore.index.memory_rules import NO_RULES
from graphlore.log.event import Event
from graphlore.projection.changes import changes_of
from graphlore.settings import load_settings
from graphlore.store import store_opener
from graphlore.store.changes import (
    AGENT,
    CORE_LABELS,
    ENTITY,
    MEMORY,
    PASSAGE,
    SESSION,
    Changes,
    Edge,
    Node,
    Prune,
    Ref,
    Remove,
    Unlink,
    Update,
)
from graphlore.store.contract import Cursor, Probe, View, Window
from graphlore.store.walk import FEW_MENTIONS, MEMORIES_A_NAME, STEPS_A_HOP, Route
from graphlore.text.passages import passages
from graphlore.text.terms import terms

TASK = "Task"  # as a feature would declare it
LABELS = (*CORE_LABELS, TASK)
EMPTY = Cursor(0, "0", 1, "writer")
LONG = " ".join(f"Walrus paragraph number {n} says little." for n in range(80)) + " Narwhal."


def day(number):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=number)


NOW = View(day(100), day(100))


def vector(*values):
    return unit(np.array(values, dtype=np.float32))


def event(id, text="walrus", *, on=1, type="memory.recorded", links=None, **body):
    links = {k: v.isoformat() if isinstance(v, datetime) else v for k, v in (links or {}).items()}
    body = {"text": text, "kind": "note"} | body
    return Event(0, id, day(on), type, "ada", links, "", "", body)


def link(id, source, relation, target):
    ends = {"source": source, "relation": relation, "target": target, "about": [source, target]}
    return event(id, relation, type="link.recorded", kind="link", **ends)


def retraction(id, on=2):
    return event("r", on=on, type="memory.retracted", links={"target": id})


def tombstone(*ids):
    return event("t", type="memory.forgotten", links={"erases": list(ids)})


def no_features(event, project):
    return ()


def project(graph, *events):
    before = graph.cursor()
    numbered = [replace(e, seq=before.seq + n) for n, e in enumerate(events, 1)]
    changes = Changes.of(
        change for e in numbered for change in changes_of(e, "test", no_features, NO_RULES)
    )
    assert graph.apply(changes, before, replace(before, seq=numbered[-1].seq, hash="h"))


def keyword(graph, terms, view, k):
    return graph.keyword(terms, [Window(view, k)])[0]


def nearest(graph, probe, view, k):
    return graph.nearest(probe, [Window(view, k)])[0]


def embed(graph, vectors, model="three"):
    cursor = graph.cursor()
    assert graph.put_vectors(model, vectors, cursor.embedded.get(model, 0), cursor.seq)


@pytest.fixture
def new_graph(store, tmp_path):
    open_store, hang_up = store_opener(load_settings())
    opened = []

    def new():
        scope = secrets.token_hex(16)
        opened.append(open_store(tmp_path / scope, scope, [TASK]))
        return opened[-1]

    yield new
    for graph in opened:
        graph.close()
    hang_up()


@pytest.fixture
def graph(new_graph):
    graph = new_graph()
    graph.reset(None, EMPTY)
    return graph


def test_a_new_store_has_no_cursor_and_takes_nothing(new_graph):
    graph = new_graph()
    assert graph.cursor() is None
    assert not graph.apply(Changes(), EMPTY, replace(EMPTY, seq=1))
    assert not graph.put_vectors("three", {}, 0, 0)
    graph.reset(None, EMPTY)
    assert (graph.cursor(), graph.cursor().writer) == (EMPTY, "writer")


@pytest.mark.parametrize("stale", [{"seq": 7}, {"hash": "other"}, {"version": 2}], ids=str)
def test_a_stale_cursor_changes_nothing(graph, stale):
    changes = Changes.of(changes_of(event("a"), "test", no_features, NO_RULES))
    assert not graph.apply(changes, replace(EMPTY, **stale), replace(EMPTY, seq=9))
    assert (graph.cursor(), graph.count(MEMORY)) == (EMPTY, 0)


def test_one_of_several_projectors_wins(graph):
    def attempt(id):
        changes = Changes.of(changes_of(event(id), "test", no_features, NO_RULES))
        return graph.apply(changes, EMPTY, replace(EMPTY, seq=1, hash=id))

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(attempt, "abcd")) == 1
    assert list(keyword(graph, ["walrus"], NOW, 9)) == [graph.cursor().hash]


def test_reset_empties_the_store_unless_its_cursor_has_moved(graph):
    project(graph, event("a", LONG, about=["ice"], session="s"))
    embed(graph, {"a": vector(1, 0, 0)})
    for stale in (None, EMPTY):
        graph.reset(stale, EMPTY)
        assert graph.count(MEMORY) == 1
    graph.reset(graph.cursor(), EMPTY)
    assert [graph.count(label) for label in LABELS] == [0] * len(LABELS)
    assert (graph.cursor(), graph.cursor().embedded) == (EMPTY, {})
    assert nearest(graph, Probe("three", vector(1, 0, 0)), NOW, 5) == {}


def test_logs_with_the_same_ids_are_kept_apart(graph, new_graph):
    other = new_graph()
    other.reset(None, EMPTY)
    for each in (graph, other):
        project(each, event("a"), link("l", "x", "uses", "y"))
    project(other, retraction("l"), tombstone("a", "l"))
    other.reset(other.cursor(), EMPTY)
    assert list(keyword(graph, ["walrus"], NOW, 5)) == ["a"]
    assert len(graph.expand([Ref(ENTITY, "x")], ["RELATES"], NOW, 5)) == 1


def test_applying_a_change_again_adds_nothing(graph):
    for _ in range(2):
        project(graph, event("a", about=["ice"]), link("l", "ice", "melts", "sea"))
    assert (graph.count(MEMORY), graph.count(ENTITY)) == (2, 2)
    assert len(graph.expand([Ref(ENTITY, "ice")], ["RELATES", "MENTIONS"], NOW, 9)) == 3


VIEWS = [
    (NOW, "plain new gotcha"),
    (replace(NOW, agent="ada"), "plain new gotcha private"),
    (replace(NOW, agent="bo"), "plain new gotcha"),
    (replace(NOW, kind="gotcha"), "gotcha"),
    (replace(NOW, since=day(5)), "new"),
    (replace(NOW, notes_only=True), "new gotcha"),
    (NOW.reaching_back(day(2)), "plain old new gotcha"),
    (NOW.begun_between(day(0), day(3)), "plain gotcha"),
    (replace(NOW, history=True), "plain old new gotcha brief wrong"),
    (replace(NOW, history=True, known_at=day(9)), "plain old gotcha brief wrong"),
    (View.of_everything(), "plain old new gotcha brief wrong future"),
    (View(day(0), day(0)), ""),
    (View(day(2), day(2)), "plain old gotcha brief"),
    (View(day(2), day(3)), "plain old gotcha"),
    (View(day(5), day(5)), "plain new gotcha"),
    (View(day(6), day(6), known_at=day(6)), "plain old gotcha wrong"),
    (View(day(6), day(6), known_at=day(10)), "plain new gotcha wrong"),
    (View(day(4), day(4), known_at=day(20)), "plain old gotcha"),
    (View(day(200), day(200)), "plain new gotcha future"),
]


def test_every_method_obeys_every_filter(graph):
    memories = [
        event("plain", about=["ice"], kind="turn"),
        event("private", about=["ice"], links={"private": True}),
        event("old", about=["ice"]),
        event("gotcha", about=["ice"], kind="gotcha"),
        event("brief", about=["ice"], links={"expires_at": day(3)}),
        event("wrong", about=["ice"]),
        event("future", about=["ice"], links={"valid_from": day(200)}),
        event("new", about=["ice"], on=10, links={"valid_from": day(5), "supersedes": ["old"]}),
    ]
    ids = [memory.id for memory in memories]
    project(graph, *memories[:-1])
    embed(graph, {id: vector(1, n, 0) for n, id in enumerate(ids[:-1])})
    project(graph, memories[-1], retraction("wrong", on=20))
    embed(graph, {"new": vector(1, 1, 1)})
    centre = Ref(MEMORY, "centre")
    star = [Node(centre, {}), *(Edge(centre, "NEXT", Ref(MEMORY, id)) for id in ids)]
    assert graph.apply(Changes.of(star), graph.cursor(), graph.cursor())
    for view, expected in VIEWS:
        seen = {
            "keyword": keyword(graph, ["walrus"], view, 9),
            "nearest": nearest(graph, Probe("three", vector(1, 0, 0)), view, 9),
            "mentions": graph.mentions(["ice"], view, 9).get("ice", []),
            "passages": [passage.id for passage in graph.passages([], ["centre"], view, None)],
            "expand": [n.ref.id for n in graph.expand([Ref(ENTITY, "ice")], ["MENTIONS"], view, 9)],
            "walk": [
                p.id for p in graph.walk(Route({Ref(ENTITY, "ice"): 0}, 1), view, None).passages
            ],
        }
        found = {method: sorted(ids) for method, ids in seen.items()}
        assert found == dict.fromkeys(seen, sorted(expected.split())), view


def test_every_lane_filters_before_it_takes_the_best(graph, new_graph):
    crowd = [f"m{n}" for n in range(2000)]
    close = {id: vector(1, n / 4000, n % 7 / 70) for n, id in enumerate(crowd)}
    elsewhere = new_graph()
    elsewhere.reset(None, EMPTY)
    weak = event("weak", "a walrus among very many other words", about=["ice"])
    project(elsewhere, weak)
    project(graph, weak, *(event(id, about=["ice"]) for id in crowd))
    embed(elsewhere, {"weak": vector(1, 0, 9)})
    embed(graph, close | {"weak": vector(1, 0, 9)})
    project(graph, event("new", "other", on=2, links={"supersedes": crowd}))
    for each in (graph, elsewhere):
        for view in (NOW, replace(NOW, known_at=day(50))):
            assert list(keyword(each, ["walrus"], view, 1)) == ["weak"]
            assert list(nearest(each, Probe("three", vector(1, 0, 0)), view, 1)) == ["weak"]
            assert each.mentions(["ice"], view, 1) == {"ice": ["weak"]}
            (step,) = each.expand([Ref(ENTITY, "ice")], ["MENTIONS"], view, 1)
            assert step.ref.id == "weak"


def test_one_search_answers_each_window_with_its_own_best(graph):
    turns = [event(f"turn{n}", "walrus narwhal", kind="turn") for n in range(3)]
    project(graph, *turns, event("rule", kind="rule"), event("late", "walrus ice floe", on=20))
    close = dict.fromkeys((turn.id for turn in turns), vector(1, 0, 0))
    embed(graph, close | {"rule": vector(1, 1, 0), "late": vector(1, 2, 0)})
    views = {
        "turn0 turn1 turn2": (NOW, 3),
        "rule": (replace(NOW, notes_only=True), 1),
        "late": (NOW.begun_between(day(10), day(30)), 9),
        "": (replace(NOW, kind="gotcha"), 9),
        "rule turn0 turn1 turn2": (replace(NOW, until=day(10)), 9),
    }
    windows = [Window(*each) for each in views.values()]
    by_words = graph.keyword(["walrus", "narwhal"], windows)
    for found in (by_words, graph.nearest(Probe("three", vector(1, 0, 0)), windows)):
        assert [" ".join(sorted(scores)) for scores in found] == list(views)


def test_a_search_of_one_kind_sees_what_was_added_or_reset_since_the_last(graph):
    views = replace(NOW, kind="rule"), replace(NOW, notes_only=True)

    def found():
        return [sorted(keyword(graph, ["walrus"], view, 9)) for view in views]

    project(graph, event("turn", kind="turn"), event("a", kind="rule"))
    assert found() == found() == [["a"], ["a"]]
    project(graph, event("b", kind="rule"), event("c"))
    assert found() == [["a", "b"], ["a", "b", "c"]]
    graph.reset(graph.cursor(), EMPTY)
    project(graph, event("d", kind="rule"))
    assert found() == [["d"], ["d"]]


def test_passages_come_with_the_cursor_even_if_there_are_none(graph):
    project(graph, event("a"))
    embed(graph, {"a": vector(1, 0, 0)})
    for ids, count in ((["a"], 1), (["absent"], 0)):
        passages, cursor = graph.passages_and_cursor(ids, (), NOW, None)
        assert (len(passages), cursor, cursor.embedded) == (count, graph.cursor(), {"three": 1})


def test_cosines_are_of_the_passages_that_have_a_vector(graph):
    project(graph, event("a"), event("b"), event("bare"))
    embed(graph, {"a": vector(1, 0, 0), "b": vector(0, 1, 0)})
    found = graph.cosines(["a", "b", "bare", "absent"], Probe("three", vector(3, 4, 0)))
    assert found == pytest.approx({"a": 0.6, "b": 0.8}, abs=1e-4)


def test_keyword_ranks_passages_that_hold_any_term(graph):
    others = [event(f"other{n}", "krill") for n in range(4)]
    project(graph, event("one", "walrus krill"), event("both", "walrus narwhal"), *others)
    assert list(keyword(graph, ["walrus", "narwhal", "absent"], NOW, 9)) == ["both", "one"]
    assert list(keyword(graph, ["walrus", "narwhal"], NOW, 1)) == ["both"]
    assert keyword(graph, [], NOW, 9) == keyword(graph, ["absent"], NOW, 9) == {}


def test_among_many_matches_the_rarest_come_first_unless_they_are_hidden(graph):
    rare = [event(f"rare{n}", "walrus narwhal" + " ice" * n) for n in range(20)]
    project(graph, *rare, *(event(f"common{n}", "walrus floe") for n in range(200)))
    asked = terms("walrus narwhal")
    assert list(keyword(graph, asked, NOW, 3)) == ["rare0", "rare1", "rare2"]

    project(graph, *(retraction(f"rare{n}") for n in range(19)))
    best, *others = keyword(graph, asked, NOW, 3)
    assert (best, len(others)) == ("rare19", 2)


def test_the_vectors_of_two_models_are_never_mixed(graph):
    project(graph, event("a"), event("b"))
    embed(graph, {"a": vector(1, 0, 0), "b": vector(1, 1, 0)}, "three")
    embed(graph, {"a": vector(0, 1), "b": vector(1, 0)}, "two")
    assert graph.cursor().embedded == {"three": 2, "two": 2}
    for probe, expected in [
        (Probe("three", vector(1, 0, 0)), {"a": 1, "b": 0.707}),
        (Probe("two", vector(1, 0)), {"b": 1, "a": 0}),
    ]:
        found = nearest(graph, probe, NOW, 5)
        assert (list(found), found) == (list(expected), pytest.approx(expected, abs=0.02))
        cosines = {p.id: p.similarity for p in graph.passages(["a", "b"], [], NOW, probe)}
        assert cosines == pytest.approx(expected, abs=0.001)
    assert nearest(graph, Probe("unused", vector(1, 0, 0)), NOW, 5) == {}


def test_one_models_vectors_can_be_dropped_and_made_again(graph):
    project(graph, event("a"))
    embed(graph, {"a": vector(1, 0, 0)}, "three")
    embed(graph, {"a": vector(1, 0)}, "two")
    probe = Probe("three", vector(1, 0, 0))
    assert list(nearest(graph, probe, NOW, 5)) == ["a"]
    graph.drop_vectors("three")
    assert (graph.cursor().embedded, nearest(graph, probe, NOW, 5)) == ({"two": 1}, {})
    assert list(nearest(graph, Probe("two", vector(1, 0)), NOW, 5)) == ["a"]
    embed(graph, {"a": vector(0, 1, 0)}, "three")
    assert nearest(graph, probe, NOW, 5) == pytest.approx({"a": 0}, abs=0.02)


def test_a_vector_cursor_is_compared_and_never_passes_the_graph(graph):
    project(graph, event("a"))
    vectors = {"a": vector(1, 0, 0), "erased meanwhile": vector(0, 1, 0)}
    assert not graph.put_vectors("three", vectors, 0, 2)
    assert graph.put_vectors("three", vectors, 0, 1)
    assert not graph.put_vectors("three", {"a": vector(0, 0, 1)}, 0, 1)
    project(graph, event("b"))
    assert graph.cursor().embedded == {"three": 1}
    found = nearest(graph, Probe("three", vector(1, 0, 0)), NOW, 5)
    assert found == pytest.approx({"a": 1}, abs=0.02)


def test_mentions_gives_the_latest_of_each_entity(graph):
    days = {"a": 3, "b": 1, "c": 2}
    project(graph, *(event(id, about=["ice", id], on=on) for id, on in days.items()))
    assert graph.mentions(["ice", "b", "absent"], NOW, 2) == {"ice": ["a", "c"], "b": ["b"]}


def test_mentions_gives_the_latest_of_many_whatever_order_they_came_in(graph):
    days = random.Random(0).sample(range(90), 90)
    project(graph, *(event(f"m{on}", about=["ice"], on=on) for on in days))
    assert graph.mentions(["ice"], NOW, 3) == {"ice": ["m89", "m88", "m87"]}
    assert graph.mentions(["ice"], View(day(40), day(40)), 2) == {"ice": ["m40", "m39"]}


def test_passages_carry_what_ranking_needs_and_reach_two_turns(graph):
    details = {"session": "s", "speaker": "Bo", "importance": 0.5, "pin": True}
    turns = [
        event(f"t{n}", links={"follows": f"t{n - 1}", "position": n}, **details) for n in range(7)
    ]
    project(graph, *turns)
    (found,) = graph.passages(["t1", "absent"], [], NOW, Probe("three", vector(1, 0, 0)))
    assert (
        found._asdict().items()
        >= {
            "memory": "t1",
            "terms": "walrus",
            "until": None,
            "kind": "note",
            "at": day(1).timestamp(),
            "session": "s",
            "speaker": "Bo",
            "position": 1,
            "entities": ["bo"],
            "importance": 0.5,
            "pinned": True,
            "similarity": None,
        }.items()
    )
    near = graph.passages(["t3"], ["t3"], NOW, None)
    assert sorted(passage.id for passage in near) == ["t1", "t2", "t3", "t4", "t5"]


def test_a_long_memory_is_found_by_passage_and_withdrawn_whole(graph):
    project(graph, event("a", LONG), event("b", LONG))
    last = len(passages(LONG)) - 1
    project(graph, retraction("b"))
    assert list(keyword(graph, ["narwhal"], NOW, 9)) == [f"a#{last}"]
    (found,) = graph.passages([f"a#{last}"], [], NOW, None)
    assert (found.memory, found.terms.split()) == ("a", terms(passages(LONG)[-1]))
    project(graph, event("c", on=2, links={"supersedes": ["a"]}))
    assert list(keyword(graph, ["walrus"], NOW, 99)) == ["c"]


def test_find_and_count(graph):
    project(graph, event("a", about=["src/Ice.py"], session="s"), event("b", LONG))
    assert graph.find(Ref(ENTITY, "src/ice.py")) == {"name": "src/Ice.py", "kind": "file"}
    assert graph.find(Ref(MEMORY, "a")) == {"name": None, "kind": "note"}
    assert graph.find(Ref(MEMORY, "src/ice.py")) is None
    assert [graph.count(label) for label in (MEMORY, SESSION, AGENT)] == [2, 1, 1]
    assert graph.count(PASSAGE) == 1 + len(passages(LONG))


def walked(graph, start, hops, **ways):
    walk = graph.walk(Route({start: 0}, hops, **ways), NOW, None)
    reached = {s.ref.id for s in walk.steps if s.ref.label == MEMORY} | {s.link for s in walk.steps}
    assert {passage.id for passage in walk.passages} == reached - {None}
    return [(step.origin, step.type, step.ref.id) for step in walk.steps]


def chiefly_about(graph, name, *ids):
    edges = [Edge(Ref(MEMORY, id), "ABOUT", Ref(ENTITY, name)) for id in ids]
    assert graph.apply(Changes.of(edges), graph.cursor(), graph.cursor())


def test_a_walk_goes_from_name_to_name_as_far_as_it_is_asked(graph):
    names = {"a": ["x"], "b": ["x", "y"], "c": ["y", "z"], "d": ["z"], "gone": ["y"]}
    project(graph, *(event(id, about=about) for id, about in names.items()), retraction("gone"))
    chiefly_about(graph, "y", "c", "gone")
    start = Ref(MEMORY, "a")
    assert walked(graph, start, 3) == walked(graph, Ref(MEMORY, "unknown"), 3, names=True) == []
    assert walked(graph, start, 1, names=True) == [("x", "MENTIONS", "b")]
    assert walked(graph, start, 2, names=True)[1:] == [("y", "ABOUT", "c"), ("x", "MENTIONS", "a")]
    assert ("z", "MENTIONS", "d") in walked(graph, start, 3, names=True)
    embed(graph, {"b": vector(1, 0, 0)})
    probe = Probe("three", vector(1, 0, 0))
    (reached,) = graph.walk(Route({start: 0}, 1, names=True), NOW, probe).passages
    assert (reached.entities, reached.similarity) == (["x", "y"], pytest.approx(1, abs=0.01))


def test_a_common_name_leads_only_to_the_latest_memories_that_are_chiefly_about_it(graph):
    crowd = [f"m{n:02}" for n in range(2 * FEW_MENTIONS)]
    project(graph, *(event(id, about=["ice"]) for id in crowd))
    assert walked(graph, Ref(ENTITY, "ice"), 1) == []
    chiefly_about(graph, "ice", *crowd[:-1])
    latest = crowd[:-1][-MEMORIES_A_NAME:]
    assert walked(graph, Ref(ENTITY, "ice"), 1) == [("ice", "ABOUT", id) for id in latest]


def test_a_hop_keeps_the_steps_through_the_rarest_names(graph):
    common = [f"common{n}" for n in range(8)]
    crowd = [event(f"{name}-{n}", about=[name]) for name in common for n in range(6)]
    project(graph, event("a", about=[*common, "rare"]), event("z", about=["rare"]), *crowd)
    steps = walked(graph, Ref(MEMORY, "a"), 1, names=True)
    assert (len(steps), steps[0]) == (STEPS_A_HOP, ("rare", "MENTIONS", "z"))


def test_a_walk_takes_each_standing_link_once_either_way(graph):
    def links():
        steps = walked(graph, Ref(ENTITY, "x"), 4, links=True)
        return [(origin, end) for origin, type, end in steps if type == "RELATES"]

    project(graph, link("l1", "x", "uses", "y"), link("l2", "z", "calls", "y"))
    project(graph, event("a", about=["z"]))
    assert links() == [("x", "y"), ("y", "z")]
    assert ("z", "MENTIONS", "a") in walked(graph, Ref(ENTITY, "x"), 3, links=True)
    project(graph, retraction("l2"))
    assert links() == [("x", "y")]


def test_expand_goes_both_ways_and_a_link_falls_with_its_memory(graph):
    def around(name, k=9):
        steps = graph.expand([Ref(ENTITY, name)], ["RELATES"], NOW, k)
        return sorted((n.link, n.outgoing, n.relation, n.name) for n in steps)

    project(graph, link("l1", "x", "uses", "y"), link("l2", "z", "依赖", "x"))
    project(graph, link("l3", "x", "calls", "y"), link("l4", "w", "calls", "w"))
    assert around("x") == [
        ("l1", True, "uses", "y"),
        ("l2", False, "依赖", "z"),
        ("l3", True, "calls", "y"),
    ]
    assert around("w") == [("l4", True, "calls", "w")]
    assert len(around("x", k=2)) == 2
    project(graph, retraction("l1"), tombstone("l2"))
    assert around("x") == [("l3", True, "calls", "y")]


def test_erasing_takes_what_existed_for_the_memory_alone(graph):
    project(
        graph,
        event("a", LONG, about=["own", "pair", "shared"], session="s"),
        event("b", about=["pair"], session="s", links={"follows": "a"}),
        event("c", about=["shared"]),
    )
    embed(graph, {"a": vector(1, 0, 0), "a#1": vector(1, 1, 0), "c": vector(0, 1, 0)})
    probe = Probe("three", vector(1, 0, 0))
    assert len(nearest(graph, probe, NOW, 9)) == 3
    project(graph, tombstone("a", "b", "absent"))
    assert [graph.count(label) for label in (MEMORY, ENTITY, SESSION, AGENT)] == [1, 1, 0, 1]
    everything = View.of_everything()
    assert list(keyword(graph, ["walrus"], everything, 99)) == ["c"]
    assert list(nearest(graph, probe, everything, 9)) == ["c"]


def change(graph, *changes):
    cursor = graph.cursor()
    assert graph.apply(Changes.of(changes), cursor, cursor)


def picture(graph, refs):
    edges = [n for n in graph.expand(refs, ["NEEDS"], NOW, 99) if n.outgoing]
    return [graph.find(ref) for ref in refs], sorted((n.origin, n.ref.id) for n in edges)


def test_a_node_can_be_updated_unlinked_and_removed(graph):
    a, b, c = refs = [Ref(TASK, "a"), Ref(TASK, "b"), Ref(ENTITY, "c")]
    change(graph, *(Node(ref, {"name": ref.id, "kind": "new"}) for ref in refs))
    change(graph, Edge(a, "NEEDS", b), Edge(b, "NEEDS", a), Edge(a, "NEEDS", c))
    change(graph, Update(a, {"name": "renamed"}), Update(b, {"kind": None}), Unlink(a, "NEEDS", b))
    change(graph, Remove(c), Update(c, {"name": "absent"}), Remove(Ref(TASK, "absent")))
    nodes = [{"name": "renamed", "kind": "new"}, {"name": "b", "kind": None}, None]
    assert picture(graph, refs) == (nodes, [("b", "a")])


def test_erasing_spares_a_neighbour_that_has_an_edge_of_its_own(graph):
    project(graph, event("a", about=["ice"]))
    change(graph, Node(Ref(TASK, "t"), {}), Edge(Ref(ENTITY, "ice"), "NEEDS", Ref(TASK, "t")))
    project(graph, tombstone("a"))
    assert graph.count(ENTITY) == 1


def test_pruning_takes_only_a_node_with_no_edge(graph):
    a, b, c, d = refs = [Ref(TASK, id) for id in "abcd"]
    change(graph, *(Node(ref, {"name": "old"}) for ref in refs), Edge(a, "NEEDS", b))
    change(graph, *map(Prune, refs), Node(d, {"name": "new"}))
    assert graph.find(c) is None
    assert [graph.find(ref)["name"] for ref in (a, b, d)] == ["old", "old", "new"]


def test_a_batch_leaves_what_its_changes_would_one_at_a_time(graph):
    chance = random.Random(7)
    refs = [Ref(TASK, id) for id in "abc"]
    names, edges = {}, set()
    for _ in range(25):
        batch = []
        for n in range(12):
            a, b = chance.sample(refs, 2)
            named = {"name": f"name {n}"}
            made, linked = [Node(a, named)] * 2, [Edge(a, "NEEDS", b)] * 3
            others = [Update(a, named), Unlink(a, "NEEDS", b), Remove(a)]
            batch.append(chance.choice([*made, *linked, *others]))
            match batch[-1]:
                case Node():
                    names.setdefault(a, named["name"])
                case Update() if a in names:
                    names[a] = named["name"]
                case Edge() if a in names and b in names:
                    edges.add((a.id, b.id))
                case Unlink():
                    edges.discard((a.id, b.id))
                case Remove():
                    names.pop(a, None)
                    edges = {edge for edge in edges if a.id not in edge}
        change(graph, *batch)
        nodes = [{"name": names[ref], "kind": None} if ref in names else None for ref in refs]
        assert picture(graph, refs) == (nodes, sorted(edges)), batch


def test_an_edge_of_any_type_keeps_its_properties(graph):
    a, b, c = refs = [Ref(TASK, id) for id in "abc"]
    named = Edge(a, "NEEDS", b, properties={"name": "badly"})
    unnamed = Edge(a, "NEEDS", c, properties={"since": day(1)})
    change(graph, *(Node(ref, {"name": ref.id}) for ref in refs), named, unnamed)
    found = graph.expand([a], ["NEEDS"], NOW, 5)
    assert {each.ref: each.relation for each in found} == {b: "badly", c: None}
