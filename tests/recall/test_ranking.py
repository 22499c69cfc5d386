from datetime import UTC, datetime

import pytest

import graphlore
from graphlore.recall import lanes, retrieval
from graphlore.store.contract import View


def texts(reply):
    return [hit["text"] for hit in reply["hits"]]


def test_the_answer_to_a_matching_turn_is_found_with_it(memory):
    said = ["Lunch?", "Which broker should the importer use?", "RabbitMQ, for its routing.", "Ok."]
    for number, text in enumerate(said):
        memory.remember(text, kind="turn", session="s", speaker=("Ann", "Bo")[number % 2])
    memory.remember("Unrelated.", kind="turn", session="other", speaker="Ann")
    found = texts(memory.recall("Which broker does the importer use?"))
    assert set(found[:2]) == set(said[1:3])
    assert "Unrelated." not in found


def test_a_named_speaker_is_favoured_and_still_found_in_notes(notes):
    for speaker, pet in (("Ann", "cat"), ("Bo", "dog")):
        notes.remember(f"My pet is a {pet}.", kind="turn", session=speaker, speaker=speaker)
    notes.remember("Ann reviews billing.")
    assert texts(notes.recall("What pet does Ann have?"))[0] in (
        "My pet is a cat.",
        "Ann reviews billing.",
    )
    assert texts(notes.recall("What pet does Ann have?", kind="turn"))[0] == "My pet is a cat."
    assert set(texts(notes.recall("Ann"))) == {"Ann reviews billing.", "My pet is a cat."}


def test_for_a_list_the_turn_that_tells_an_item_beats_the_talk_about_it(notes):
    said = {
        "told": "I visited Lisbon for the conference.",
        "repeated": "Lisbon for the conference, worth a visit.",
    }
    for day, (ref, text) in enumerate(said.items(), 1):
        notes.remember(text, ref=ref, kind="turn", session=ref, speaker="Ann", at=f"2024-05-0{day}")

    def why(query):
        return {hit["ref"]: hit["why"] for hit in notes.recall(query, explain=True)["hits"]}

    listed = why("Which cities has Ann visited?")
    assert list(listed) == ["told", "repeated"]
    assert listed["told"]["novelty"] > 0 > listed["repeated"]["novelty"]
    assert {"deed", "name"} <= listed["told"].keys() - listed["repeated"].keys()
    assert "novelty" not in why("Why did Ann visit Lisbon?")["told"]
    assert {"deed", "name", "item", "novelty"}.isdisjoint(why("Which cities were visited?")["told"])


def test_about_favours_and_does_not_filter(memory):
    memory.remember("Retry the upload twice.", about=["src/a.py"])
    memory.remember("Retry the upload slowly.", about=["src/b.py"])
    assert texts(memory.recall("retry upload", about=["src/a.py"])) == [
        "Retry the upload twice.",
        "Retry the upload slowly.",
    ]


@pytest.mark.parametrize("favour", [{"pin": True}, {"importance": 1}])
def test_what_the_user_sets_breaks_a_tie_but_lifts_nothing_unrelated(model, notes, favour):
    notes.remember("Deploys need a green build.", ref="favoured", **favour)
    notes.remember("Deploys need a green build.", ref="later")
    notes.remember("Invoices are rendered as PDF.", ref="other")
    assert notes.recall("What do deploys need?")["hits"][0]["ref"] == "favoured"
    assert notes.recall("How are invoices rendered?")["hits"][0]["ref"] == "other"


def test_a_chain_that_nobody_linked_is_followed_through_rare_entities(memory):
    memory.remember("`checkout_api` calls `price_engine`.")
    memory.remember("`price_engine` reads `rates_table`.")
    memory.remember("`rates_table` is refreshed nightly.")
    memory.remember("`users_table` is refreshed hourly.")
    found = texts(memory.recall("What is behind checkout_api?"))
    assert "`rates_table` is refreshed nightly." in found[:3]


def test_explain_gives_shares_that_add_up_to_the_score(notes):
    notes.remember("The walrus sleeps on ice.", about=["ice"])
    reply = notes.recall("walrus on ice", explain=True)
    (hit,) = reply["hits"]
    assert sum(hit["why"].values()) == pytest.approx(hit["score"], abs=0.001)
    assert {"keyword", "exact"} <= hit["why"].keys() & reply["explain"]["lanes"].keys()
    assert "explain" not in notes.recall("walrus")


def test_a_signal_can_be_switched_off_and_a_misspelt_one_is_named(notes):
    notes.remember("The walrus sleeps.")
    with graphlore.open(signals_off="context") as without:
        assert "context" not in without.recall("walrus", explain=True)["hits"][0]["why"]
    with (
        graphlore.open(signals_off="contxt") as wrong,
        pytest.raises(graphlore.InvalidInput, match="contxt"),
    ):
        wrong.recall("walrus")


def test_other_projects_are_searched_only_when_asked(memory):
    for project in ("test", "web", "ops"):
        memory.remember(f"The walrus of {project} sleeps.", project=project)

    def places(**arguments):
        return {hit.get("project") for hit in memory.recall("walrus", **arguments)["hits"]}

    assert places() == {None}
    assert places(projects=["web"]) == {"test", "web"}
    assert places(projects="all") == {"test", "web", "ops"}
    assert "from ops] The walrus of ops" in memory.recall("walrus", projects="all", format="text")
    with pytest.raises(graphlore.NotFound, match="wbe"):
        memory.recall("walrus", projects=["wbe"])


def test_the_project_that_knows_comes_first(model, notes):
    notes.remember("Lunch is served at noon.")
    notes.remember("Certificates are renewed by a cron job.", project="ops")
    hit = notes.recall("How are certificates renewed?", projects="all")["hits"][0]
    assert hit["project"] == "ops"


def test_the_answer_in_a_small_project_beats_the_best_guess_of_a_larger(notes, model):
    for text in (
        "We use PostgreSQL 17 for the orders service.",
        "The API rate limit is 500 requests per minute.",
        "Windows builds need long paths enabled.",
        "The linter is ruff.",
    ):
        notes.remember(text)
    notes.remember("The billing service uses Stripe webhooks.", project="billing")
    assert notes.recall("Stripe webhooks", projects=["all"])["hits"][0]["project"] == "billing"


def test_a_short_query_reads_only_the_most_promising_passages(notes, monkeypatch):
    monkeypatch.setattr(lanes, "MOST_READ", 6)
    for number in range(12):
        notes.remember(f"Refund {number} was sent twice.", about="billing.py")
    best = notes.remember("The walrus refund was lost.")["id"]

    def candidates(limit, about=()):
        project, now = notes.workspace.project(), datetime.now(UTC)
        found = retrieval.retrieve(project, "walrus refund", about, View(now, now), limit)
        return [each.passage.memory for each in found.ranked]

    assert len(few := candidates(limit=1)) == 6 and few[0] == best
    assert len(candidates(limit=3)) == 13
    assert len(candidates(limit=1, about=["billing.py"])) == 13


def test_a_search_catches_the_store_up_only_after_a_write(memory, monkeypatch):
    memory.remember("The walrus sleeps.")
    memory.recall("walrus")
    projector, asked = memory.workspace.project().projector, []
    catch_up = projector.catch_up
    monkeypatch.setattr(projector, "catch_up", lambda *given: asked.append(1) or catch_up(*given))
    assert texts(memory.recall("walrus")) == ["The walrus sleeps."] and not asked
    with graphlore.open() as other:
        other.remember("The walrus woke up hungry.")
    assert len(texts(memory.recall("walrus"))) == 2 and asked


def test_episodes_are_also_compared_with_the_first_line_of_a_report(model, memory):
    cards = ("Asked: Invoices are off by a cent.", "Asked: The container runs out of memory.")
    money, container = (memory.remember(card, kind="episode")["id"] for card in cards)
    report = "Bills show the wrong amount\n" + "docker: container killed, out of memory\n" * 5
    project, now = memory.workspace.project(), datetime.now(UTC)
    gathered = retrieval.retrieve(project, report, (), View(now, now), 10).gathered
    whole = {passage.id: passage.similarity for passage in gathered.episodes}
    assert whole[container] > whole[money]
    assert gathered.title_cosines[money] > gathered.title_cosines[container]
