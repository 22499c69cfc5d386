"""Calling a verb's service half, wherever the log is."""

from typing import Any

from graphlore.runtime.verb import Call, Verb


def ask(call: Call, service: Verb[Any], **arguments: Any) -> dict[str, Any]:
    workspace = call.workspace
    arguments["project"] = call.project_name or workspace.default_project
    if workspace.server:
        return workspace.server.call_patiently(service.name, arguments).data
    return service.call(workspace, arguments, call.progress).data
