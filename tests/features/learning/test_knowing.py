import pytest

from graphlore.errors import NotFound
from graphlore.features.learning.questions import answers
from tests.features.learning.helpers import flags, ids


def test_predictions_are_scored_against_later_feedback(lore, other):
    jobs = lore.remember("Background jobs go through Celery.")["id"]
    port = lore.remember("The API listens on port 8080.")["id"]
    assert lore.knows("How do we deploy Kafka?")["confidence"] == "unlikely"
    chances = [lore.knows(query)["chance"] for query in ("background jobs", "API port")]
    other.feedback(jobs, verdict="wrong")  # not the one who asked
    assert lore.status()["calibration"] is None

    lore.feedback(jobs, verdict="helpful")
    lore.feedback(port, verdict="irrelevant")
    lore.rebuild()
    scored = lore.status()["calibration"]
    assert (scored["scored"], scored["base_rate_brier"]) == (2, 0.25)
    assert scored["brier"] == pytest.approx(((chances[0] - 1) ** 2 + chances[1] ** 2) / 2, abs=1e-3)
    assert "Brier" in lore.status(format="text")


def test_an_open_question_is_in_the_brief_until_it_is_answered(lore):
    asked = lore.remember("Which port does the metrics server use?", kind="question")["id"]
    assert "answers" not in lore.remember("The metrics server is on port 1.", private=True)
    assert asked in ids(lore.brief())
    answer = lore.remember("The metrics server listens on port 9100.")
    assert answer["answers"] == [asked]
    assert asked not in ids(lore.brief())
    assert lore.questions()["questions"] == []
    assert "answered" in flags(lore, asked)

    lore.retract(answer["id"])
    assert [each["id"] for each in lore.questions()["questions"]] == [asked]
    lore.link(lore.remember("It is 9200.")["id"], "answers", asked)
    assert lore.questions()["questions"] == []


@pytest.mark.parametrize("withdraw", ["retract", "forget"])
@pytest.mark.parametrize("part", ["answer", "link"])
def test_a_linked_answer_closes_its_question_while_both_stand(lore, withdraw, part):
    asked, again = (lore.remember("Which port?", kind="question")["id"] for _ in range(2))
    answer = lore.remember("It is 9200.")["id"]
    link = lore.link(again, "answered-by", answer)["id"]
    assert lore.show(asked)["answered_by"] == answer
    lore.call(withdraw, id={"answer": answer, "link": link}[part])
    assert [each["id"] for each in lore.questions()["questions"]] == [asked]


def test_only_a_question_leaves_the_brief_for_being_answered(lore):
    pinned = lore.remember("Never push to main.", pin=True)["id"]
    lore.link(lore.remember("Use a branch.")["id"], "answers", pinned)
    assert pinned in ids(lore.brief())


def test_a_finding_answers_a_question_once_it_is_promoted(lore, other):
    lore.remember("Who owns the billing service?", kind="question")
    finding = other.finding_report("Priya owns the billing service.")["id"]
    assert lore.questions()["questions"]
    lore.finding_review(accept=finding, promote=True)
    assert not lore.questions()["questions"]
    lore.finding_rollback(finding)
    assert lore.questions()["questions"]


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        ("Priya owns the billing service.", "Who owns the billing service?", True),
        ("Priya owns the search service.", "Who owns the billing service?", False),
        ("It is unclear who owns the billing service.", "Who owns the billing service?", False),
        ("The import is slow on Mondays.", "Why is the import slow?", False),
        ("The import is slow because of a missing index.", "Why is the import slow?", True),
        ("The cache is not thread-safe.", "Is the cache thread-safe?", True),
    ],
)
def test_what_counts_as_an_answer(text, question, expected):
    assert answers(text, question) is expected


def test_a_private_link_closes_nobody_elses_question(lore, other):
    asked = lore.remember("Which port does the metrics server use?", kind="question")["id"]
    other.link(other.remember("It is 9200.", private=True)["id"], "answers", asked)
    assert [each["id"] for each in lore.questions()["questions"]] == [asked]
    assert "answered_by" not in lore.show(asked)


def steps(reply):
    def name(end):
        return end.get("name") or end["id"]

    return [
        (name(s["cause"]), s["relation"], name(s["effect"]), s["inferred"]) for s in reply["chain"]
    ]


def test_why_gives_a_cited_chain_and_marks_what_it_inferred(memory):
    outage = memory.remember("Checkout was down for an hour.")["id"]
    leak = memory.remember("Connections leaked in db/pool.py.")["id"]
    assert memory.link(leak, "Caused", outage)["causal"] == "caused"
    memory.link("db/pool.py", "regressed-by", "driver upgrade")
    memory.link("driver upgrade", "depends-on", "budget")
    memory.link(outage, "blocked", "driver upgrade")  # a cycle

    chain = memory.why(outage)
    assert steps(chain) == [
        (leak, "caused", outage, False),
        ("driver upgrade", "regressed", leak, True),
        (outage, "blocked", "driver upgrade", False),
    ]
    assert all(memory.verify(step["cite"])["ok"] for step in chain["chain"])
    assert "inferred through db/pool.py" in memory.why(outage, format="text")
    assert steps(memory.why(leak, direction="effects", depth=1)) == steps(chain)[:1]

    memory.retract(chain["chain"][0]["link"])
    assert memory.why(outage)["chain"] == []
    with pytest.raises(NotFound):
        memory.why("nothing")


@pytest.mark.parametrize("key", [None, "outage"])
def test_why_follows_a_link_to_the_same_words_under_another_id(memory, key):
    said = [memory.remember("Checkout was down.", key=key)["id"] for _ in range(2)]
    shown, linked = said[::-1] if key else said
    memory.link("driver upgrade", "caused", linked)
    assert steps(memory.why(shown)) == [("driver upgrade", "caused", shown, False)]
