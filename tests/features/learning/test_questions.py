import pytest

from graphlore.features.learning.questions import answers
from tests.features.learning.helpers import flags, ids


def test_an_open_question_is_in_the_brief_until_it_is_answered(ann):
    asked = ann.remember("Which port does the metrics server use?", kind="question")["id"]
    assert "answers" not in ann.remember("The metrics server is on port 1.", private=True)
    assert asked in ids(ann.brief())
    answer = ann.remember("The metrics server listens on port 9100.")
    assert answer["answers"] == [asked]
    assert asked not in ids(ann.brief())
    assert ann.questions()["questions"] == []
    assert "answered" in flags(ann, asked)

    ann.retract(answer["id"])
    assert [each["id"] for each in ann.questions()["questions"]] == [asked]
    ann.link(ann.remember("It is 9200.")["id"], "answers", asked)
    assert ann.questions()["questions"] == []


@pytest.mark.parametrize("withdraw", ["retract", "forget"])
@pytest.mark.parametrize("part", ["answer", "link"])
def test_a_linked_answer_closes_its_question_while_both_stand(ann, withdraw, part):
    asked, again = (ann.remember("Which port?", kind="question")["id"] for _ in range(2))
    answer = ann.remember("It is 9200.")["id"]
    link = ann.link(again, "answered-by", answer)["id"]
    assert ann.show(asked)["answered_by"] == answer
    ann.call(withdraw, id={"answer": answer, "link": link}[part])
    assert [each["id"] for each in ann.questions()["questions"]] == [asked]


def test_only_a_question_leaves_the_brief_for_being_answered(ann):
    pinned = ann.remember("Never push to main.", pin=True)["id"]
    ann.link(ann.remember("Use a branch.")["id"], "answers", pinned)
    assert pinned in ids(ann.brief())


def test_a_finding_answers_a_question_once_it_is_promoted(ann, other):
    ann.remember("Who owns the billing service?", kind="question")
    finding = other.finding_report("Priya owns the billing service.")["id"]
    assert ann.questions()["questions"]
    ann.finding_review(accept=finding, promote=True)
    assert not ann.questions()["questions"]
    ann.finding_rollback(finding)
    assert ann.questions()["questions"]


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


def test_a_private_link_closes_nobody_elses_question(ann, other):
    asked = ann.remember("Which port does the metrics server use?", kind="question")["id"]
    other.link(other.remember("It is 9200.", private=True)["id"], "answers", asked)
    assert [each["id"] for each in ann.questions()["questions"]] == [asked]
    assert "answered_by" not in ann.show(asked)
