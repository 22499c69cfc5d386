"""Erases a rule with the turns whose words it holds, and a prompt with its rule."""

from graphlore.features.erasure.plan import Plan
from graphlore.features.erasure.rules import ErasureRules
from graphlore.features.rules import tables
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project


def _derived(call: Call, project: Project, erased: Plan) -> Plan:
    with project.journal.reading() as db:
        sources = tables.sources(db)
        # A rule's meta could name any memory, so only a prompt that the caller may see follows it.
        prompts = {
            prompt
            for rule, prompt, _ in sources
            if rule in erased.events and tables.is_a_prompt(db, prompt, call.agent)
        }
    turns = erased.events | prompts
    return Plan(prompts | {rule for rule, *quoted in sources if not turns.isdisjoint(quoted)})


ERASURE_RULES = ErasureRules(derived=_derived)
