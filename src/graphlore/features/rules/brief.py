"""The rules that nobody has confirmed, as a small and late part of the brief."""

from graphlore.features.memory.brief_parts import Briefing, BriefPart
from graphlore.features.rules.standing import current_rules
from graphlore.recall.hits import Hit

_MOST = 2


def _unconfirmed(briefing: Briefing) -> list[Hit]:
    call = briefing.call
    rules = current_rules(call.project.journal, call.agent) if call.workspace.settings.rules else []
    ids = (rule.id for rule in rules if not rule.is_confirmed and rule.is_plain)
    return briefing.as_lines(briefing.read(ids, _MOST))


UNCONFIRMED_RULES = BriefPart(70, _unconfirmed)
