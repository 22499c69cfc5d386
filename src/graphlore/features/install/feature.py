"""What the install feature adds to Graphlore."""

from graphlore.features.install.checks import check_agents, check_inbox
from graphlore.features.install.init import init
from graphlore.features.install.session_check import check_sessions
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="install",
    requires=["code", "history", "importer", "memory"],
    verbs=[init],
    checks={"agents": check_agents, "inbox": check_inbox, "sessions": check_sessions},
)
