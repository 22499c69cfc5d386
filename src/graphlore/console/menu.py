"""The console's menu. An entry is shown only if some feature provides the verb behind its page."""

from typing import NamedTuple


class MenuEntry(NamedTuple):
    name: str  # also that of its icon
    path: str
    verb: str


MENU = (
    MenuEntry("project", "/", "brief"),
    MenuEntry("search", "/search", "recall"),
    MenuEntry("memories", "/memories", "kept"),
    MenuEntry("rules", "/rules", "rule_list"),
    MenuEntry("graph", "/graph", "graph"),
    MenuEntry("inbox", "/inbox", "inbox"),
    MenuEntry("missions", "/missions", "mission_list"),
    MenuEntry("sessions", "/sessions", "sessions"),
    MenuEntry("skills", "/skills", "skill_list"),
    MenuEntry("health", "/health", "status"),
)
