from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphlore
from graphlore.text.statements.duplicates import agrees, repeats
from tests.features.learning.helpers import ids

CHANGES = ("negation", "number", "name", "version", "order")


def labelled_pairs(file):
    pairs, label = defaultdict(list), None
    for line in Path(__file__).with_name(file).read_text("utf-8").splitlines():
        if line.startswith("## "):
            label = line[3:]
        elif " || " in line:
            pairs[label].append(line.replace("\\n", "\n").replace("\\t", "\t").split(" || "))
    return pairs


PAIRS = labelled_pairs("pairs.txt")
CLOSE = [pair for pairs in labelled_pairs("close_pairs.txt").values() for pair in pairs]
CHANGED = [pair for label in CHANGES for pair in PAIRS[label]]
TEXTS = st.lists(st.sampled_from([*" \n\t.,!?*`'aA1İß。", "the", "not", "n't", "Note: "])).map(
    "".join
)


def test_no_change_is_taken_for_a_repeat():
    assert len(CHANGED) >= 200
    assert [(a, b) for a, b in CHANGED + CLOSE if repeats(a, b) or repeats(b, a)] == []


def test_a_change_seldom_even_reinforces():
    assert len([(a, b) for a, b in CHANGED if agrees(a, b)]) <= len(CHANGED) // 20
    assert len([(a, b) for a, b in CLOSE if agrees(a, b)]) <= len(CLOSE) // 10


def test_repeats_and_rewordings_are_recognised():
    assert [(a, b) for a, b in PAIRS["same"] if not (repeats(a, b) and repeats(b, a))] == []
    assert [(a, b) for a, b in PAIRS["reworded"] if not agrees(a, b)] == []


@settings(max_examples=50)
@given(TEXTS, TEXTS)
def test_any_text_repeats_itself(one, other):
    assert repeats(one, one)
    assert repeats(one, other) == repeats(other, one)
    assert agrees(one, other) in (True, False)


def test_a_repeat_strengthens_its_twin_and_takes_no_second_place(memory):
    first = memory.remember("Jobs go through Celery.", kind="decision")
    again = memory.remember("Note: jobs go through Celery", kind="decision", ref="r")
    assert (first["novelty"], again["novelty"]) == ("novel", "redundant")
    assert again["twin"] == first["id"]
    retry = memory.remember("Note: jobs go through Celery", kind="decision", ref="r")
    assert (retry["id"], retry["novelty"]) == (again["id"], "redundant")
    assert ids(memory.recall("jobs")) == ids(memory.brief()) == [first["id"]]
    assert memory.show(first["id"])["salience"] > 1
    assert len(ids(memory.recall("jobs", history=True))) == 2

    memory.retract(first["id"])
    assert ids(memory.recall("jobs")) == ids(memory.brief()) == []
    assert memory.remember("Jobs go through Celery.", kind="decision")["novelty"] == "novel"


def test_a_rewording_reinforces_and_both_are_answers(ann):
    first = ann.remember("We use Celery for background jobs.")["id"]
    said = "We are using Celery for our background jobs."
    assert ann.remember(said, ref="r")["novelty"] == "reinforcing"
    ann.rebuild()
    assert ann.remember(said, ref="r")["twin"] == first
    assert len(ids(ann.recall("Celery"))) == 2
    assert ann.remember("We do not use Celery for background jobs.")["novelty"] == "novel"


@pytest.mark.parametrize(
    "differently", [{"about": "b.py"}, {"kind": "gotcha"}, {"private": True}, {"ttl": "1d"}]
)
def test_the_same_words_can_be_another_claim(ann, differently):
    ann.remember("This file is generated.")
    assert ann.remember("This file is generated.", **differently)["novelty"] != "redundant"


def test_a_value_that_comes_back_is_the_latest(ann):
    *_, last = (ann.remember(f"Tokens expire after {n} minutes.")["id"] for n in (15, 60, 15))
    assert ids(ann.recall("When do tokens expire?"))[0] == last


def test_renewing_a_key_keeps_its_strength(ann):
    first = ann.remember("The queue is Celery.", key="queue")["id"]
    ann.feedback(first, verdict="helpful")
    again = ann.remember("The queue is Celery.", key="queue")
    assert again["novelty"] == "redundant"
    assert ids(ann.recall("queue")) == [again["id"]]
    assert ann.show(again["id"])["salience"] > 2


def test_a_loop_of_repeats_cannot_outvote_feedback(ann):
    first, *_ = (ann.remember("Jobs go through Celery.")["id"] for _ in range(20))
    assert ann.feedback(first, verdict="wrong")["salience"] == pytest.approx(1, abs=0.01)


def test_a_correction_of_a_name_is_an_answer_of_its_own(ann):
    ann.remember("call getuser before saving")
    assert ann.remember("call getUser before saving")["novelty"] == "novel"
    assert len(ids(ann.recall("before saving"))) == 2


def test_forgetting_takes_the_copies(ann):
    first, copy = (ann.remember("The door code is zebra.")["id"] for _ in range(2))
    assert ann.forget(first)["receipt"]["events"] == sorted([first, copy])
    assert ids(ann.recall("door code")) == []


def test_the_novelty_check_can_be_turned_off():
    with graphlore.open(novelty=False) as ann:
        assert [ann.remember("Jobs go through Celery.")["novelty"] for _ in "12"] == [None, None]
        assert len(ids(ann.recall("jobs"))) == 2
