"""Keeps advice that the user corrected from being shown without its correction."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from graphlore.features.memory.recall import Recall, recall
from graphlore.features.rules import cues
from graphlore.features.rules.bans import bans_in, is_named
from graphlore.features.rules.standing import Rule, current_rules, subject_of
from graphlore.index.memory import Memory
from graphlore.recall.hits import Hit, read_hit
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.runtime.verb import Verb
from graphlore.store.contract import View
from graphlore.text.sentences import sentences

CORRECTED = "corrected"
_QUOTED_CHARS = 30  # a shorter sentence could be anyone's


@dataclass
class _Asked:
    time: datetime | None = None  # a later rule had not corrected anything yet
    limit: int | None = None
    filters: View = field(default_factory=View.of_everything)


def _asked(call: Call) -> _Asked:
    return _Asked()


def _correcting_rules(call: Call) -> list[Rule]:
    rules = current_rules(call.project.journal, call.agent) if call.workspace.settings.rules else []
    then = call.state(_asked).time
    rules = [rule for rule in rules if then is None or rule.memory.at <= then]
    return [rule for rule in rules if rule.corrected or rule.bans.tools]


def without_corrected(call: Call, ids: list[str]) -> list[str]:
    return [id for id in ids if not _correction_of_id(call, id)]


def without_corrected_turns(call: Call, ids: list[str]) -> list[str]:
    """An episode or a note holds more than the advice, so it goes beneath the correction."""
    return [id for id in ids if not _correction_of_id(call, id, "turn")]


def note_question(call: Call, proceed: Proceed, arguments: Recall) -> Reply:
    asked = call.state(_asked)
    asked.time, asked.limit = arguments.known_at or arguments.as_of, arguments.limit
    asked.filters = arguments.filters
    return proceed(arguments)


def corrections_first(call: Call, hits: list[Hit]) -> list[Hit]:
    """Flag corrected advice, and put the rule above it, even if the search did not find that."""
    found = {hit.memory.id: hit for hit in hits}
    ordered: dict[tuple[str | None, str], Hit] = {}
    for hit in hits:
        is_ours = hit.project in (None, call.project.name)
        rule = _correction_of(call, hit.memory) if is_ours else None
        above = rule and (
            found.get(rule.id) or read_hit(call.project, rule.id, call.project.journal.present())
        )
        if above and call.state(_asked).filters.admits(above.memory.at, above.memory.tags):
            # With the advice's score, so that it is not the one to be left out as weak.
            first = replace(above, score=hit.score, signals=hit.signals, project=hit.project)
            ordered.setdefault((hit.project, above.memory.id), first)
        ordered.setdefault((hit.project, hit.memory.id), hit.flagged(CORRECTED) if above else hit)
    return list(ordered.values())[: call.state(_asked).limit]


def only_flags(verb: Verb[Any]) -> bool:
    """The verbs, such as `show`, that list what was asked for and have no place for a rule."""
    return verb.effect == "reads" and verb.reach != "service" and verb is not recall


def flag_corrected(call: Call, hits: list[Hit]) -> list[Hit]:
    return [hit.flagged(CORRECTED) if _correction_of(call, hit.memory) else hit for hit in hits]


def _correction_of_id(call: Call, id: str, kind: str | None = None) -> Rule | None:
    memory = call.project.memory(id) if call.state(_correcting_rules) else None
    return _correction_of(call, memory) if memory and kind in (None, memory.kind) else None


def _correction_of(call: Call, memory: Memory) -> Rule | None:
    is_a_prompt = memory.kind == "turn" and memory.body.get("speaker") != "assistant"
    if is_a_prompt or memory.kind in ("rule", "commit", "link") or memory.body.get("pin"):
        return None
    rules = call.state(_correcting_rules)
    return next((rule for rule in rules if _is_corrected(call, memory, rule)), None)


def _is_corrected(call: Call, memory: Memory, rule: Rule) -> bool:
    if memory.id in rule.corrected:
        return True
    if memory.kind == "episode":  # whatever its date, it may still tell of the advice
        turns = filter(None, map(call.project.memory, rule.corrected))
        if any(_quotes_advice(memory, turn, rule) for turn in turns):
            return True
    elif memory.at > rule.memory.at:
        return False
    # Several words in a captured rule are more often a phrase than a tool's name.
    tools = (tool for tool in rule.bans.tools if rule.is_confirmed or " " not in tool)
    return any(_advises(memory.text, tool) for tool in tools)


def _quotes_advice(episode: Memory, turn: Memory, rule: Rule) -> bool:
    if turn.body.get("session") != episode.body.get("session"):
        return False
    quoted = (each for each in sentences(turn.text.replace("**", "")) if each in episode.text)
    return any(len(each) > _QUOTED_CHARS and subject_of(each) & rule.subject for each in quoted)


def _advises(text: str, tool: str) -> bool:
    return is_named(tool, text) and any(
        is_named(tool, each) and cues.PROPOSES.search(each) and tool not in bans_in(each).tools
        for each in sentences(text)
    )
