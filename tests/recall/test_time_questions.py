import re

NOW = "2024-06-19T12:00:00Z"  # a Wednesday


def first(memory, query):
    return memory.recall(query, now=NOW)["hits"][0]["text"]


def test_a_time_in_the_question_is_resolved_against_now(memory):
    deploys = {"search": "2024-03-12", "billing": "2024-06-11", "mail": "2024-06-18T09:00:00"}
    for service, at in deploys.items():
        memory.remember(f"We deployed the {service} service.", at=at)
    assert "search" in first(memory, "What service did we deploy in March?")
    assert "billing" in first(memory, "What service did we deploy last week?")
    assert "mail" in first(memory, "What service did we deploy yesterday?")
    assert "search" in first(memory, "What service did we deploy before May 2024?")


def test_an_event_that_a_memory_dates_bounds_the_question(memory):
    for queue, at in (("Resque", "2023-01-01"), ("Celery", "2024-01-10"), ("Arq", "2024-05-01")):
        memory.remember(f"Background jobs run on {queue}.", key="queue", at=at)
    memory.remember("The 2.0 release shipped on 2 April 2024.", at="2024-06-01")
    assert "Celery" in first(memory, "What did background jobs run on before the 2.0 release?")
    assert "Arq" in first(memory, "What did background jobs run on after the 2.0 release?")
    assert "Arq" in first(memory, "What did background jobs run on before the merger?")


def test_a_compound_question_retrieves_each_part(notes):
    for number in range(15):
        notes.remember(f"Step {number} of the database schema migration rollout plan is done.")
    notes.remember("The outage began at noon.")
    asked = "How long between the database schema migration rollout plan and the outage?"
    top = [hit["text"] for hit in notes.recall(asked, limit=4)["hits"]]
    assert any("outage" in text for text in top)
    assert any("migration" in text for text in top)


def test_a_question_about_change_gets_a_dated_timeline(memory):
    versions = {"2024-05-01": 60, "2023-02-01": 5, "2024-01-01": 15}
    ids = {
        at: memory.remember(f"Token lifetime is {minutes} minutes.", key="life", at=at)["id"]
        for at, minutes in versions.items()
    }
    asked = "How has the token lifetime changed?"
    text = memory.recall(asked, format="text")
    assert text.startswith("Timeline")
    assert re.findall(r"\d{4}-\d\d-\d\d", text) == sorted(versions)
    assert text.count("superseded") == 2
    assert [step["id"] for step in memory.recall(asked)["timeline"]] == [
        ids[at] for at in sorted(ids)
    ]
    assert len(memory.recall("What is the token lifetime?")["hits"]) == 1
    assert len(memory.recall("What is the token lifetime this year?")["hits"]) == 1


def test_only_old_hits_show_their_age(notes):
    for name, at in (("ancient", "2021-01-01"), ("older", "2024-01-01"), ("fresh", "2024-06-10")):
        notes.remember(f"The {name} walrus.", at=at)
    text = notes.recall("walrus", now=NOW, format="text")
    assert "2021-01-01 3y old]" in text
    assert "2024-01-01 5mo old]" in text
    assert "2024-06-10]" in text


def test_a_question_about_a_rule_names_no_time(notes):
    notes.remember("Restart the worker after a deploy, since it caches the schema.")
    notes.remember("Windows builds need long paths.")
    for hour, at in (("02:00", "2024-01-01"), ("05:00", "2024-06-18")):
        notes.remember(f"Backups run on Sunday at {hour}.", key="backups", at=at)
    assert "Restart" in notes.recall("What should I do after a deploy?", format="text")
    assert "05:00" in first(notes, "What time do backups run on Sunday?")
    assert "timeline" not in notes.recall("Where do backups keep the shell history?")


def test_a_question_about_today_gets_the_newer_value(notes):
    notes.remember("The staging deploy takes 10 minutes.", at="2024-01-01")
    notes.remember("The staging deploy takes 4 minutes.", at="2024-02-01")
    assert "4 minutes" in first(notes, "How long does the staging deploy take today?")


def test_the_first_day_of_the_calendar_is_a_time_like_any_other(notes):
    notes.remember("The walrus arrived.", at="0001-01-01")
    for asked in ("walrus today", "walrus before this year", "Who came before the walrus?"):
        assert notes.recall(asked, now="0001-01-01")["hits"]


def test_the_known_half_of_a_compound_question_is_answered(notes):
    notes.remember("We picked Redis for its persistence.")
    notes.remember("The linter is ruff.")
    asked = "Why did we pick Redis and how do we use Kafka?"
    assert "persistence" in notes.recall(asked, format="text")


def test_a_question_of_a_time_alone_gets_what_happened_then(notes, model):
    notes.remember("Branch from the last tag each week.", at="2024-01-01")
    notes.remember("The TLS certificate expired.", at="2024-06-12")
    assert "certificate" in first(notes, "What happened last week?")
    assert "certificate" in notes.recall("What did we do last week?", now=NOW, format="text")


def test_the_words_of_a_relative_time_are_not_searched_for(notes):
    notes.remember("Branch from the last tag each week.", at="2024-06-12")
    notes.remember("The importer broke.", at="2024-06-12")
    hits = notes.recall("What broke last week?", now=NOW)["hits"]
    assert [hit["text"] for hit in hits] == ["The importer broke."]
