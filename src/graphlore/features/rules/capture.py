"""Makes rules of the prompts in the log. Hooks, imports and older homes all go through it."""

from collections.abc import Iterator
from functools import partial
from itertools import islice, takewhile
from sqlite3 import Connection
from typing import NamedTuple

from graphlore.features.rules import cues, tables
from graphlore.features.rules.bans import IN_REPLY
from graphlore.features.rules.recognition import (
    Exchange,
    Found,
    bans_of_captured,
    rules_in,
    takes_back,
)
from graphlore.features.rules.standing import Rule, rules_at
from graphlore.index import ledger
from graphlore.index.journal import Journal, Writer
from graphlore.index.memory import Memory, owner_of
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.projection.provenance import Provenance
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.plurals import counted

_UNFOUNDED = "The prompt that it came from was retracted."
_FIRST_ANSWERS = 2  # an agent owns a mistake at once, or not at all


class _Said(NamedTuple):
    found: Found
    prompt: Memory
    before: Memory | None


@verb(effect="writes", operation="create", reach="service")
def capture_rules(call: Call, arguments: Arguments) -> Reply:
    """Keep the rules in the prompts that have not been read for them yet."""
    journal = call.project.journal
    journal.refresh()
    with journal.reading() as db:
        said = [_said_in(journal, db, id) for id in tables.waiting_prompts(db, call.agent)]
        unfounded = tables.rules_of_retracted_prompts(db, call.agent)
    for id in unfounded:
        retraction = partial(decisions.retract, agent=call.agent, id=id, why=_UNFOUNDED)
        call.project.write(retraction)

    def write(of_one_prompt: list[_Said], log: Writer) -> list[str]:
        if not tables.is_waiting(log.db, of_one_prompt[0].prompt.id):
            return []  # another process kept or forgot it meanwhile
        return [_keep(journal, log, call.agent, each) for each in of_one_prompt]

    # A write for each prompt, since the next must be able to read what this one added.
    written = [call.project.write(partial(write, each)) for each in said if each]
    return Reply({"rules": [id for ids in written for id in ids]}, "")


def capture_after_import(call: Call, arguments: Arguments, reply: Reply) -> Reply:
    if call.workspace.settings.rules and (rules := call.ask(capture_rules).data["rules"]):
        return reply.plus(
            {"rules": len(rules)}, f"Found {counted(len(rules), 'rule')} in your prompts."
        )
    return reply


def _said_in(journal: Journal, db: Connection, id: str) -> list[_Said]:
    def turns(*, later: bool) -> Iterator[Memory]:
        """What the agent said between this prompt and the next one on that side."""
        read = (
            Memory.of(journal.event(each, db)) for each in tables.turns_beside(db, id, later=later)
        )
        others = takewhile(lambda turn: turn.body.get("speaker") != "user", filter(None, read))
        return (turn for turn in others if turn.body.get("speaker") == "assistant")

    if not (prompt := Memory.of(journal.event(id, db))):
        return []
    before = next(turns(later=False), None)
    is_taken_back = any(takes_back(t.text) for t in islice(turns(later=True), _FIRST_ANSWERS))
    opens_session = not tables.turns_beside(db, id, later=False)
    exchange = Exchange(prompt.text, before.text if before else "", is_taken_back, opens_session)
    return [_Said(found, prompt, before) for found in rules_in(exchange)]


def _keep(journal: Journal, log: Writer, agent: str, said: _Said) -> str:
    """Append one rule, as a new one or as a version of one in force."""
    found, prompt, before = said
    meta = {tables.SAID_IN: prompt.id}
    if before and found.is_correction:
        meta |= {tables.CORRECTS: before.id} | ({tables.QUOTES: before.id} if found.quoted else {})
    rules, bans = rules_at(journal, log.db, agent, log.next_time()), bans_of_captured(found.text)
    reversed_ = [rule for rule in rules if bans.reverses(rule.bans) and _is_general(rule, found)]
    pinned = ledger.pinned(log.db)  # a guess from a prompt must not end one of these
    replaced = [r.id for r in reversed_ if r.memory.at <= prompt.at and r.id not in pinned]
    successor = next((rule.id for rule in reversed_ if rule.memory.at > prompt.at), None)
    replaced += [rule.id for rule in rules if _is_extended(rule, said) and rule.id not in pinned]
    others = (rule for rule in rules if not _is_extended(rule, said))
    if same := next((rule for rule in others if rule.is_restated_by(found.text)), None):
        if same.is_confirmed or not _is_said_again(same, said):
            successor = same.id  # so this one goes straight into its history
        else:
            replaced.append(same.id)
            meta[tables.REPEATS] = same.id
    body = {"text": found.text, "kind": "rule", "speaker": "user", "meta": meta}
    draft = Draft(
        body | {"session": prompt.body["session"]}, prompt.at, private=bool(owner_of(prompt.event))
    )
    versions = Provenance(replaces=tuple(replaced), replaced_by=successor)
    return decisions.record(log, agent, draft, versions).id


def _is_general(rule: Rule, found: Found) -> bool:
    """Whether neither has a scope, such as "in the docs site", that would let both hold."""
    return not (
        cues.SCOPE.search(rule.memory.text.partition(IN_REPLY)[0]) or cues.SCOPE.search(found.words)
    )


def _is_extended(rule: Rule, said: _Said) -> bool:
    """Whether its prompt was sent again with more words, so that the new rule says it all."""
    first, words = rule.memory.text, said.found.words
    is_longer = words.startswith(first) and len(words.split()) > len(first.split())
    is_earlier = rule.memory.at < said.prompt.at
    return is_longer and is_earlier and not (rule.is_confirmed or _is_said_again(rule, said))


def _is_said_again(rule: Rule, said: _Said) -> bool:
    """A prompt that was edited and sent again, or copied into a resumed session, is said once."""
    is_same_session = rule.memory.body.get("session") == said.prompt.body["session"]
    is_answered = said.before is not None and said.before.at >= rule.memory.at
    return rule.memory.at != said.prompt.at and (is_answered or not is_same_session)
