"""Lets `verify` check the record of skills, which serves every project."""

from dataclasses import asdict, replace

from graphlore.features.admin.verify import Verify
from graphlore.features.skills.decisions import PROJECT, Decisions
from graphlore.log.repair_record import repair_command
from graphlore.log.verify import verify
from graphlore.reply import Reply
from graphlore.runtime.call import Call


def verify_skills(call: Call, arguments: Verify, reply: Reply) -> Reply:
    workspace = call.workspace
    is_own_project = (call.project_name or workspace.default_project) == PROJECT
    if arguments.cite or is_own_project or not workspace.has_project(PROJECT):
        return reply
    decisions = Decisions(workspace.settings.home, call.agent)
    if (fault := verify(decisions.chain).fault or verify(decisions.activity).fault) is None:
        return reply
    problem = f"the record of skills is damaged at {fault}; run `{repair_command(PROJECT)}`"
    if not reply.ok:
        return reply.plus({"warnings": [*reply.data["warnings"], problem]}, f"warning: {problem}")
    data = {"ok": False, "fault": asdict(fault) | {"chain": "skills", "problem": problem}}
    return replace(reply, ok=False).plus(data, f"But {problem}.")
