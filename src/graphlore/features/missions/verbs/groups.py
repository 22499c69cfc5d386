"""The groups of this feature's commands."""

from graphlore.runtime.verb import Group

TASK_GROUP = Group("task", "Tasks that no two agents hold at once.", "Missions")
FINDING_GROUP = Group("finding", "Findings, which become memories after a review.", "Missions")
MISSION_GROUP = Group("mission", "An objective, in phases.", "Missions")
PHASE_GROUP = Group("phase", "Evidence for a mission's open phase.", "Missions")
MESSAGE_GROUP = Group("message", "Messages between agents.", "Missions")
AGENT_GROUP = Group("agent", "Roles, leads, and who has done what.", "Missions")
