"""A graph that remembers each user: python examples/langgraph_store.py

It needs graphlore[langgraph], and no model.
"""

import os
import uuid
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore

import graphlore
from graphlore.adapters.langgraph import GraphloreStore

os.environ["LANGSMITH_TRACING"] = os.environ["LANGSMITH_TRACING_V2"] = "false"


class State(TypedDict, total=False):
    user: str
    message: str
    known: list[str]


def listen(state: State, *, store: BaseStore) -> State:
    namespace = ("users", state["user"])
    found = store.search(namespace, query=state["message"], limit=1)
    if not state["message"].endswith("?"):
        store.put(namespace, str(uuid.uuid4()), {"said": state["message"]})
    return {"known": [item.value["said"] for item in found]}


with graphlore.open("examples") as memory:
    builder = StateGraph(State).add_node(listen).add_edge(START, "listen")
    graph = builder.compile(store=GraphloreStore(memory))
    graph.invoke({"user": "ada", "message": "My editor is Helix."})
    graph.invoke({"user": "ada", "message": "I deploy on Tuesdays."})
    graph.invoke({"user": "bo", "message": "My editor is Emacs."})
    print(graph.invoke({"user": "ada", "message": "Which editor do I use?"})["known"])
