"""A crew with a memory: python examples/crewai_crew.py MODEL

It needs graphlore[crewai], and OPENAI_API_KEY. For a local model, also set OPENAI_BASE_URL.
"""

import os
import sys

# CrewAI reads these as it is imported. The last also stops the trace that it takes of a first run.
os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false")
os.environ.update(CREWAI_DISABLE_VERSION_CHECK="true", CREWAI_TESTING="true")

from crewai import LLM, Agent, Crew

import graphlore
from graphlore.adapters.crewai import CrewMemory

with graphlore.open("examples") as memory:
    memory.remember("Access tokens expire after 15 minutes.", key="token-lifetime")
    shared = CrewMemory(memory)
    writer = Agent(
        role="Writer",
        goal="Answer questions about the project",
        backstory="You keep its manual.",
        llm=LLM(f"openai/{sys.argv[1]}", base_url=os.environ.get("OPENAI_BASE_URL")),
        tools=shared.tools(),
    )
    task = shared.task(
        description="When do access tokens expire?", expected_output="One sentence", agent=writer
    )
    print(Crew(agents=[writer], tasks=[task], task_callback=shared.record).kickoff())
    print(memory.kept(kind="turn", format="text"))
