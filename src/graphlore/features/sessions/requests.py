"""Tells a question or a request from a statement, and keeps old ones from passing for answers."""

import re

from graphlore.hooks import clients
from graphlore.index.memory import Memory
from graphlore.recall.ranking import Ranked
from graphlore.recall.retrieval import Retrieved
from graphlore.recall.search import REQUEST
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.text.sentences import sentences
from graphlore.text.stopwords import STOP_WORDS

_READ = 12  # of the best hits
_BEHIND_PLACE, _MARGIN = 3, 0.1
_NOT_FAR = 0.25  # a cosine

# How a sentence opens that asks for something, or that announces the next step.
_OPENING = re.compile(
    r"(?i)\W*(?:(?:ok|okay|yes|no|now|so|also|and|but|then|next|first|just|please|great|hey|hi"
    r"|btw)\W+){0,3}"
    r"(?:(?:can|could|would|will|should|shall|do|does|did|is|are|was|were|have|has) (?:you|u|we|i"
    r"|it|this|that|there|the)|(?:what|who|where|how)s?|which|why|any (?:idea|way|chance)s?"
    r"|let(?:['’]?s| me| us)|please|pl[sz]|need|want|wanna|gotta|time to"
    r"|(?:i|we)(?:['’]d| would| also| still)? (?:want|need|like|wonder|think)|i(?:['’]ll| will)"
    r"|we should|add|address|analy[sz]e|bump|change|check|commit|create|debug|delete|explain|find"
    r"|fix|give|go|help|implement|investigate|look|make|merge|move|open|plan|publish|push|read"
    r"|ask|audit|bring|continue|ensure|get|let|list|pick|proceed|put|replace|revert|summari[sz]e"
    r"|wait|pull|rebase|(?:build|file|use) an?|got|looks|just|more"
    r"|refactor|remove|rename|review|run|see|set|show|start|take|tell|try|update|verify|write"
    # Any verb can give an order. It has no ending, and its object follows: "validate the form".
    r"|(?!(?:use|keep|avoid|prefer|remember|note|fyi|today|yesterday|currently|usually|across"
    rf"|inside|outside|once|since|unless|{'|'.join(sorted(STOP_WORDS))})\b)"
    r"[a-z]+(?<![^s]s)(?<!ed)(?<!ing)(?<!ly) (?:the|an?|me|my|our|this|these|it))\b"
)


def is_a_request(sentence: str) -> bool:
    return sentence.endswith("?") or bool(_OPENING.match(sentence))


def with_requests_lower(call: Call, project: Project, found: Retrieved) -> list[Ranked]:
    """Put the prompts that only ask behind the first few hits that may answer.

    An agent searches for what it was just asked, and nothing is nearer to that than the prompt.
    """
    best = [each.passage for each in found.ranked[:_READ]]
    ids = [each.memory for each in best if each.kind == "turn" and each.speaker == "user"]
    events = project.journal.events(ids) if ids else {}
    asking = {id for id, event in events.items() if _only_asks(Memory.of(event))}
    if not asking:
        return found.ranked
    others = [each for each in found.ranked[:_READ] if each.passage.memory not in asking]
    answers = [each for each in others if _may_answer(each, found)][:_BEHIND_PLACE]
    most = answers[-1].score - _MARGIN if answers else found.ranked[0].score
    lowered = (
        each.plus({REQUEST: min(most - each.score, 0)}) if each.passage.memory in asking else each
        for each in found.ranked
    )
    return sorted(lowered, key=lambda each: -round(each.score, 4))


def _may_answer(hit: Ranked, found: Retrieved) -> bool:
    """An agent's answer need not repeat any of the question."""
    passage = hit.passage
    shares_a_term = not found.question.terms.keys().isdisjoint(passage.terms.split())
    return shares_a_term or passage.speaker == "assistant" or (passage.similarity or 0) >= _NOT_FAR


def _only_asks(prompt: Memory | None) -> bool:
    """In a chat, unlike a coding session, a question often tells something about the asker."""
    if not (prompt and prompt.body.get("meta", {}).get("captured") in clients.NAMES):
        return False
    return all(map(is_a_request, sentences(prompt.text)))
