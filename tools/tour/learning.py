"""Repeats, feedback, questions, causes and proposals."""

import json

from tests.adapters.model_server import ModelServer
from tests.features.sessions.agent import Agent

CACHE = "The catalogue cache is flushed on every deploy."


def play(stage):
    first = stage.call("remember", text=CACHE)["id"]
    stage.call("remember", text=f"Note: {CACHE}")
    stage.call("remember", text=CACHE.replace("flushed", "fully flushed"))
    stage.call("knows", query="catalogue cache")
    stage.call("recall", query="catalogue cache")
    stage.call("feedback", id=first, verdict="helpful", why="It explained the slow start.")
    stage.call("impact", id=first)
    stage.show(first)

    stage.call("remember", text="Which port does the metrics server use?", kind="question")
    stage.call("remember", text="Who owns the loyalty scheme?", kind="question")
    stage.call("remember", text="The metrics server uses port 9100.")
    stage.call("questions")
    stage.ask_later("questions")

    stage.call("link", source="cold cache", relation="caused", target="slow start")
    stage.call("why", id="slow start")
    stage.ask_later("why", id="slow start")
    _consolidation(stage)
    _language_model(stage)


def _consolidation(stage):
    def deploy(session):
        for command in ("make build", "make deploy"):
            Agent(stage.repository, session).passes(command)

    for session in ("tuesday", "wednesday", "thursday"):
        deploy(session)
    for days in (30, 14):
        stage.call("remember", text=f"Gift vouchers expire after {days} days.")
    stage.call("consolidate", only=["contradiction"])
    proposals = stage.call("consolidate", only=["merge", "procedure"])["proposals"]
    reviewed = stage.call("finding_review", accept=[each["id"] for each in proposals], promote=True)
    deploy("saturday")
    stage.call("consolidate", only=["procedure"])
    for memory in reviewed["promoted"].values():
        stage.show(memory)


def _language_model(stage):
    fact = {"fact": "Refunds go back to the same card.", "when": "", "entities": ["card"]}
    answers = {
        "llm_facts": ({"facts": [fact]}, {"session": "onboarding"}),
        "llm_judge": ({"verdict": "compatible"}, {"limit": 1}),
        "llm_summarise": ({"summary": "It sends an invoice for an order."}, {"files": ["jobs.py"]}),
    }
    with ModelServer() as server:
        for verb, (answer, arguments) in answers.items():
            server.say = lambda body, answer=answer: json.dumps(answer)
            stage.call_with({"llm": "scripted", "llm_url": f"{server.url}/v1"}, verb, **arguments)
