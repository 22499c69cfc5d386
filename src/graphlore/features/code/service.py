"""Reaching the log from beside the agent, whether it is here or on a team server."""

from typing import Any

from graphlore.runtime.verb import Call, Reply, Verb


def ask(call: Call, service: Verb[Any], **arguments: Any) -> Reply:
    return service.call(call.workspace, arguments | {"project": call.project_name}, call.progress)
