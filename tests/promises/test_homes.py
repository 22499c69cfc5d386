"""Every home that a release wrote opens, verifies and answers as it did then."""

import json
import shutil

import pytest

import graphlore
from graphlore.log.projects import project_names
from graphlore.remote import tokens
from graphlore.remote.keyring import Keyring
from tools.homes import HOMES, answers, differences

RELEASES = sorted(path.parent.name for path in HOMES.glob("*/expected.json"))


@pytest.fixture(params=RELEASES)
def expected(request, home, monkeypatch):
    monkeypatch.setenv("GRAPHLORE_BLOB_DAYS", "36500")  # or its kept output would expire
    shutil.copytree(HOMES / request.param, home.parent, dirs_exist_ok=True)
    return json.loads((home.parent / "expected.json").read_text("utf-8"))


def as_first_released(verb, answer):
    """The first release did not list the sessions that have only tool calls."""
    if verb != "sessions":
        return answer
    return answer | {"sessions": [each for each in answer["sessions"] if each["memories"]]}


def wrong_answers(home, questions):
    return [
        f"{question['verb']} {question['arguments']}: {difference}"
        for question, answer in zip(questions, answers(home.parent, questions), strict=True)
        for difference in differences(
            question["answer"], as_first_released(question["verb"], answer)
        )
    ]


def logs(home):
    return {path: path.read_bytes() for path in home.glob("projects/*/log/*.jsonl")}


def test_no_home_is_missing():
    assert {"0.1.0-core", "0.1.0"} <= set(RELEASES)


def test_it_verifies_and_answers_as_it_did(expected, home, store):
    written = logs(home)
    for project in project_names(home):
        with graphlore.open(project) as memory:
            assert memory.verify()["ok"], project
    wrong = wrong_answers(home, expected["questions"])
    assert not wrong, "\n".join(wrong)

    with graphlore.open("shop") as memory:
        old = memory.recall("background jobs", kind="decision")["hits"][0]["id"]
        assert memory.remember("Jobs go through Huey.", key="job-queue")["superseded"] == [old]
        assert memory.verify()["ok"]
    assert all(path.read_bytes().startswith(start) for path, start in written.items())


def test_its_embedded_store_answers_by_meaning(expected, model):
    with graphlore.open("shop") as memory:
        answer = memory.recall("May we ship a release at the end of the week?", explain=True)
    (hit,) = (hit for hit in answer["hits"] if hit["text"] == "Never deploy on Fridays.")
    assert hit["why"]["vector"] > 0 and not answer["degraded"]


def test_its_keys_are_known(expected, home):
    keys = Keyring(home).keys()
    ada, cy = (keys[tokens.digest(expected["tokens"][user])] for user in ("ada", "cy"))
    assert (ada.right, ada.projects, ada.revoked_at) == ("write", ("shop",), None)
    assert cy.revoked_at


def test_a_home_that_answers_otherwise_is_noticed(expected, home):
    (segment,) = home.glob("projects/shop-*/log/*.jsonl")
    segment.write_bytes(segment.read_bytes().replace(b"on Fridays", b"on Mondays"))
    question = next(q for q in expected["questions"] if "Fridays" in q["answer"].get("text", ""))
    try:
        assert wrong_answers(home, [question])
    except graphlore.LogError as error:
        assert "damaged" in str(error)
