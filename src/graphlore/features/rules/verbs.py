"""`rule list` shows the rules in force, and `rule confirm` vouches for a captured one."""

from collections.abc import Collection
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from pydantic import Field

from graphlore.errors import NotFound
from graphlore.features.memory.correct import Correct, correct
from graphlore.features.rules import tables
from graphlore.features.rules.standing import MOST_RULES, current_rules
from graphlore.index import ledger
from graphlore.index.memory import owner_of
from graphlore.log.event import Json
from graphlore.recall import activity_search
from graphlore.recall.hits import Hit, iso, read_hits
from graphlore.recall.lines import hit_line
from graphlore.recall.receipts import SHOWN
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, Group, verb
from graphlore.text.fence import fenced
from graphlore.util.validation import Name

RULE_GROUP = Group("rule", "List your rules, and confirm those that were captured.", "Write")

MOST_RECEIPTS = 20_000  # that are read to find when each rule was last told


class RuleList(Arguments):
    told: bool = Field(True, description="Find out when each was last told to an agent")


@verb(effect="reads", reach="more", group=RULE_GROUP)
def rule_list(call: Call, arguments: RuleList) -> Reply:
    """The rules in force, latest first: whether each is confirmed, and when it was last told."""
    project = call.project
    project.journal.refresh()
    now = project.journal.present()
    with project.journal.reading() as db:
        ids = list(ledger.current(db, now, "rule", False, MOST_RULES, call.agent))
    read = read_hits(project, ids, now)
    hits = call.flagged(list(read.values()))
    told = _last_told(project, [hit.memory.id for hit in hits]) if arguments.told else {}
    rules = [_card(hit, told.get(hit.memory.id)) for hit in hits]
    lines = [
        hit_line(hit) + (f" (last told {rule['told']['at'][:10]})" if rule["told"] else "")
        for hit, rule in zip(hits, rules, strict=True)
    ]
    text = fenced(lines) if lines else "There is no rule yet."
    if not all(rule["confirmed"] for rule in rules):
        text += "\nFor each that is captured: `rule confirm ID`, `correct ID TEXT` or `retract ID`."
    return Reply({"rules": rules}, text).lacking(project.journal.damage_among(ids - read.keys()))


def _card(hit: Hit, told: Json | None) -> Json:
    body = hit.memory.body
    return {name: value for name, value in hit.as_json().items() if name != "score"} | {
        "confirmed": not tables.is_captured(body),
        "private": owner_of(hit.memory.event) is not None,
        "said_in": tables.linked(body, tables.SAID_IN),
        "told": told,
    }


def _last_told(project: Project, ids: Collection[str]) -> dict[str, Json]:
    """When a brief or a hook last gave each of these memories to an agent."""
    told: dict[str, Json] = {}
    untold = set(ids)
    for receipt in islice(activity_search.naming(project, SHOWN), MOST_RECEIPTS):
        if not untold:
            break
        how = str(receipt.links.get("verb"))
        if receipt.type == SHOWN and how.partition(":")[0] in ("brief", "hook"):
            at = iso(datetime.fromtimestamp(activity_search.moment_of(receipt), UTC))
            when = {"at": at, "by": how, "agent": receipt.agent}
            told |= dict.fromkeys(untold.intersection(receipt.links["shown"]), when)
            untold -= told.keys()
    return told


class OneRule(Arguments):
    id: Name


@verb("id", effect="writes", reach="more", group=RULE_GROUP, needs_history=True)
def rule_confirm(call: Call, arguments: OneRule) -> Reply:
    """Confirm a captured rule in its own words, so that it may stop a call that breaks it."""
    call.project.journal.refresh()
    rules = {rule.id: rule for rule in current_rules(call.project.journal, call.agent)}
    if (rule := rules.get(arguments.id)) is None or rule.is_confirmed:
        raise NotFound("id: no captured rule in force has that id; `rule list` shows them")
    same_words = Correct(id=rule.id, text=rule.memory.text)
    reply = confirm_by_correcting(call, lambda given: correct.run(call, given), same_words)
    return Reply(reply.data, f"Confirmed as {reply.data['id']}.")


def confirm_by_correcting(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Whoever rewords a captured rule vouches for it."""
    call.project.journal.refresh()
    memory = call.project.memory(arguments.id)
    if memory and tables.is_captured(memory.body):
        meta = (arguments.meta or {}) | {tables.REPEATS: memory.id}
        arguments = arguments.model_copy(update={"meta": meta})
    return proceed(arguments)
