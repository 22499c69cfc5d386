import json

import pytest

from tests.adapters.helpers import FACT, QUESTION, example, needs, turns
from tests.adapters.model_server import ANSWER

pytestmark = [pytest.mark.slow, pytest.mark.crewai]

LEARNED = "Refresh tokens last a week."


def calls_remember(body):
    """Earlier releases read a tool call from the text, and later ones use the protocol's."""
    if "Remembered " in json.dumps(body["messages"]):
        return ANSWER if "tools" in body else f"Thought: done\nFinal Answer: {ANSWER}"
    arguments = json.dumps({"text": LEARNED})
    if "tools" not in body:
        return f"Thought: keep it\nAction: remember\nAction Input: {arguments}"
    call = {"id": "t", "type": "function", "function": {"name": "remember", "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def test_a_crew_gets_memories_saves_facts_and_is_recorded(knowing, upstream):
    needs("crewai")
    from crewai import LLM, Agent, Crew

    from graphlore.adapters.crewai import CrewMemory

    upstream.say = calls_remember
    shared = CrewMemory(knowing)
    llm = LLM("openai/gpt-4o-mini", base_url=f"{upstream.url}/v1")
    agent = Agent(role="Writer", goal="Answer", backstory="None", llm=llm, tools=shared.tools())
    task = shared.task(description="When do {what} expire?", expected_output="A line", agent=agent)
    crew = Crew(agents=[agent], tasks=[task], task_callback=shared.record)
    assert crew.copy().kickoff({"what": "access tokens"}).raw == ANSWER
    assert FACT in upstream.seen[0].content.decode()
    assert turns(knowing) == [QUESTION, ANSWER]

    recall, remember = shared.tools()
    assert LEARNED in recall.run(query="How long do refresh tokens last?")
    assert "is empty" in remember.run(text=" ")
    knowing.pause()
    assert "paused" in remember.run(text="Off the record.")


def test_the_documented_example_runs(upstream):
    needs("crewai")
    upstream.say = calls_remember
    assert f"Writer: {ANSWER}" in example("crewai_crew", "gpt-4o-mini")
    assert FACT in upstream.seen[0].content.decode()
