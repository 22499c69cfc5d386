"""Finds the rules to show. This half runs where the log is, which may be a team server."""

from typing import Any

from pydantic import Field

from graphlore.features.rules import actions
from graphlore.features.rules.bans import is_conditional, is_named
from graphlore.features.rules.standing import Rule, current_rules, subject_of
from graphlore.recall.budget import clipped
from graphlore.recall.hits import read_hit
from graphlore.recall.lines import hit_line
from graphlore.recall.outdated import with_updates
from graphlore.recall.receipts import leave_receipt
from graphlore.recall.search import search
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.contract import View
from graphlore.util.validation import Moment, Name, Query

_MOST = 2
_RULE_TOKENS = 120
_SEARCHED = 10
_ADVICE_CHARS = 600  # a longer answer is about many things
_TERM_PAIRS, _REPORT_TERMS = 60, 40
_NOT_FAR, _NEAR = 0.25, 0.45  # cosines: with enough subject terms in common, and without
_VERY_NEAR = 0.55  # for a captured rule that names no tool or file, or that may be no rule


class RuleLookup(Arguments):
    session: Name
    shown: list[Name] = Field([], max_length=5000)
    prompt: Query | None = None
    since: Moment | None = None  # the agent still has what its session said after this
    command: str = Field("", max_length=20_000)
    edited: list[str] = Field([], max_length=200)


@verb(effect="reads", operation="search", reach="service")
def hook_rules(call: Call, arguments: RuleLookup) -> Reply:
    """The rules for a prompt or a tool call. `stops` marks a confirmed one that it would break."""
    project, action = call.project, (arguments.command, arguments.edited)
    project.journal.refresh()
    rules = current_rules(project.journal, call.agent)
    due = set(call.selected([rule.id for rule in rules])).difference(arguments.shown)
    rules = [rule for rule in rules if rule.id in due]
    broken = [rule for rule in rules if actions.is_broken_by(rule, *action)]
    stopping = [r.id for r in broken if r.is_confirmed and not is_conditional(r.memory.text)]
    if arguments.prompt:
        found = _related(
            call, [r for r in rules if not _is_in_context(r, arguments)], arguments.prompt
        )
    else:
        found = broken + [rule for rule in rules if actions.bears_on(rule, *action)]
    now, ids = project.journal.present(), dict.fromkeys([*stopping, *(rule.id for rule in found)])
    read = filter(None, (read_hit(project, id, now) for id in list(ids)[:_MOST]))
    updated = with_updates(project, list(read), View(now, now, agent=call.agent))
    if arguments.prompt:  # the update says it all, and another step may just have shown it
        updated = [h for h in updated if not h.update and h.memory.id not in arguments.shown]
    hits = [clipped(hit, _RULE_TOKENS) for hit in call.flagged(updated)]
    stops = bool({*stopping} - {hit.memory.id for hit in hits if hit.update})
    if hits:
        leave_receipt(project, call.agent, "hook:rule", hits, arguments.prompt, arguments.session)
    lines = {hit.memory.id: hit_line(hit) for hit in hits}
    return Reply({"lines": lines, "stops": stops}, "\n".join(lines.values()))


@verb(effect="reads", reach="service")
def hook_rule_clues(call: Call, arguments: Arguments) -> Reply:
    """The strings of which one occurs in every tool call that a rule concerns."""
    call.project.journal.refresh()
    rules = current_rules(call.project.journal, call.agent)
    return Reply({"clues": sorted({clue for rule in rules for clue in actions.clues(rule)})}, "")


def leave_rules_out(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Keep rules out of the general step for prompts, since they have a step of their own."""
    if arguments.occasion == "prompt" and call.workspace.settings.rules:
        call.project.journal.refresh()
        ids = [rule.id for rule in current_rules(call.project.journal, call.agent)]
        arguments = arguments.model_copy(update={"shown": [*arguments.shown, *ids]})
    return proceed(arguments)


def _is_in_context(rule: Rule, arguments: RuleLookup) -> bool:
    is_own = rule.memory.body.get("session") == arguments.session
    return is_own and (arguments.since is None or rule.memory.at >= arguments.since)


def _related(call: Call, rules: list[Rule], prompt: str) -> list[Rule]:
    """The rules that bear on a prompt, the nearest first."""
    subject = subject_of(prompt)
    if not (rules and subject):
        return []
    cosines = _cosines(call, prompt)

    def is_related(rule: Rule) -> bool:
        # A long report has some words in common with any sentence.
        is_doubtful = not rule.is_plain or (not rule.is_confirmed and len(subject) > _REPORT_TERMS)
        if any(is_named(name, prompt) for name in _names(rule, is_doubtful)):
            return True
        advice = filter(None, map(call.project.memory, rule.corrected))
        topic = rule.subject.union(
            *(subject_of(turn.text) for turn in advice if len(turn.text) <= _ADVICE_CHARS)
        )
        shared = len(subject & topic - subject_of(" ".join(rule.bans.tools)))  # "wait a moment"
        # In a longer text, a term in common is more likely to be chance.
        overlaps = shared > 0 and shared**2 * _TERM_PAIRS >= len(subject) * len(topic)
        cosine = cosines.get(rule.id)
        # "No, ops won't run it" is far from any prompt, so the advice has to name the subject.
        if rule.bans.tools and shared > 1 and 2 * shared >= len(subject) and rule.corrected:
            return True
        if is_doubtful:
            return overlaps and shared > 1 and (cosine is None or cosine >= _VERY_NEAR)
        if cosine is None:
            return overlaps
        if rule.is_confirmed or rule.bans.tools or rule.bans.files:
            return cosine >= (_NOT_FAR if overlaps else _NEAR)
        return cosine >= (_NEAR if overlaps else _VERY_NEAR)

    return sorted(filter(is_related, rules), key=lambda rule: -cosines.get(rule.id, 0))


def _names(rule: Rule, is_doubtful: bool) -> list[str]:
    """What a prompt need only name. A guessed action of one word, such as "store", is anywhere."""
    bans = rule.bans
    if is_doubtful:
        return list(bans.tools)
    actions = (name for name in bans.actions if rule.is_confirmed or not name.isalpha())
    return [*bans.tools, *bans.files, *bans.preferred, *actions]


def _cosines(call: Call, prompt: str) -> dict[str, float]:
    if not call.project.embedder:
        return {}
    now = call.project.journal.present()
    view = View(now, now, kind="rule", agent=call.agent)
    found = search(call.project, prompt, (), view, _SEARCHED).retrieved
    passages = [ranked.passage for ranked in found.ranked] if found else []
    return {each.memory: each.similarity for each in passages if each.similarity is not None}
