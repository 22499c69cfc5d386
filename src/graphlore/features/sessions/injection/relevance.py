"""Decides which memories are relevant enough to inject.

This is far stricter than recall: an unwanted memory costs tokens and attention at every prompt.
"""

import re
from collections.abc import Callable

from graphlore.features.sessions.requests import is_a_request
from graphlore.index.source_location import SHARED
from graphlore.recall.episodes import EPISODE, Match, lead
from graphlore.recall.hits import Hit
from graphlore.recall.question import Question
from graphlore.recall.retrieval import Retrieved
from graphlore.recall.search import Answer
from graphlore.text.sentences import sentences
from graphlore.text.terms import STOP_TERMS, terms

_LEAST_CHANCE = 0.4  # that the answer is among the hits at all
_NOT_FAR, _NEAR, _UNMISTAKABLE = 0.3, 0.4, 0.6  # cosines
# There are so many of these, and so much alike, that some are always near.
_PENALTY = {"turn": 0.05, "fix": 0.1, "commit": 0.15, EPISODE: 0.1}
_LEAST_TERMS, _LEAST_SHARE = 2, 0.35
_FEW_SENTENCES = 5
_FIRST_FEW, _ON_THE_SUBJECT = 3, 0.28  # hits, and a cosine
_STRONG_EPISODE, _PER_LEAD = 0.62, 0.05  # a cosine, with this added for a lead on other sessions
_LATEST_EPISODES, _NOTES_BESIDE = 3, 2
_ANSWERS = 0.55  # the cosine of an old answer with a question
_SUMMARY = "This session is being continued"  # after a compaction
_POLITE_REQUEST = re.compile(
    r"(?i)\b(?:(?:can|could|would) (?:you|we)|let['’]?s|please)\b|\s/[a-z-]+$"
)
_STATEMENT_WORDS = 3  # fewer are a reply, or a command
_STATEMENT_CHARS = 300  # a longer prompt sets a task, whatever facts it holds
# A prompt that trails off, pastes output, points at something, replies, complains or gives a task.
_OF_THE_MOMENT = re.compile(
    r"(?i)\.\.|…|\?|\n.*\n|\n[ \t]|(?<!\w)@\S|\[Image|/(?:pull|issues)/\d"
    r"|\A\W*(?:y(?:es|ep|eah|ea)|ok(?:ay)?|sure|agreed?|good|great|done|hmm+|it|that|this|th[eo]se"
    r"|here|and|but|so|also|\d[.)])\b(?! (?:project|repo|service|app)\b)"
    r"|\bI(?:'m| am|'ve| have)? (?:see|saw|get|got|tri|ran|notic|think|feel|good|talk|want)"
    r"|\b(?:still|again|just|already|for now|error|fail(?:s|ed|ing)?|crash\w*|broken)\b"
    r"|(?:not|n't) work|(?:,| and| then) (?:add|check|commit|create|fix|implement|make|proceed)\b"
)
# Words that steer any session, and so say nothing about its subject.
_WORDS = """
    yes yeah yep yup y n nope ok okay sure right fine good great nice perfect cool lgtm thanks thank
    please sorry hi hello understood got sounds looks go ahead on continue proceed carry keep going
    resume next again retry try stop wait now still else one up out back let know want need like
    done finish ready make made work run ran rerun test lint build check pass fail failure error fix
    commit push pull merge rebase amend branch main master pr open change update add undo revert
    review show explain summarise summarize summary status code file readme docs typo everything
    comment feedback address conflict draft
"""
_ROUTINE = STOP_TERMS.union(terms(_WORDS))


def hits_for_prompt(answer: Answer, is_in_context: Callable[[Hit], bool]) -> list[Hit]:
    """Notes, and then one episode. Turns and commits only when no episode fits."""
    found = answer.retrieved
    if found is None:
        return []
    known = {hit.memory.id for hit in answer.hits if is_in_context(hit)}
    hits = {hit.memory.id: hit for hit in answer.hits if hit.memory.id not in known}
    shape = found.question.shape
    if shape.about_latest_work or (shape.has_no_topic and found.question.span):
        return [hit for hit in hits.values() if hit.memory.kind == EPISODE][:_LATEST_EPISODES]
    relevant = [hit for hit in relevant_hits(answer) if hit.memory.id in hits]
    matches = [match for match in answer.episodes if match.card.memory not in known]
    if not matches or matches[0].cosine is None:  # without vectors, shared words have decided
        return relevant
    relevant = [hit for hit in relevant if hit.memory.kind != EPISODE]
    if _is_strong(matches, found.question) and (episode := hits.get(matches[0].card.memory)):
        return [*[hit for hit in relevant if hit.memory.is_note][:_NOTES_BESIDE], episode]
    summed_up = {match.card.session for match in matches}
    answers = [h for h in relevant if _is_an_answer(h) and h.memory.body["session"] in summed_up]
    return [hit for hit in relevant if hit not in answers] + _answering(answers, found)


def _is_an_answer(hit: Hit) -> bool:
    body = hit.memory.body
    return hit.memory.kind == "turn" and body.get("speaker") == "assistant" and "session" in body


def _answering(answers: list[Hit], found: Retrieved) -> list[Hit]:
    """Where episodes stand for a session, one of its turns is given only for a question."""
    asked = found.question.text
    is_a_question = found.question.shape.is_question and not _POLITE_REQUEST.search(asked)
    if not is_a_question or len(_subject_terms(asked)) < _LEAST_TERMS:
        return []
    cosines = {each.passage.memory: each.passage.similarity or 0 for each in found.ranked}
    return [hit for hit in answers if cosines[hit.memory.id] >= _ANSWERS][:1]


def _is_strong(matches: list[Match], question: Question) -> bool:
    """A wrong session misleads, so the less the best stands out, the nearer it must be."""
    strength = (matches[0].cosine or 0) + _PER_LEAD * lead(matches)
    return strength >= _STRONG_EPISODE and bool(_subject_terms(question.text))


def relevant_hits(answer: Answer, *, by_words: bool = False) -> list[Hit]:
    """The hits that are near enough. `by_words` is for errors, whose embeddings are much alike."""
    found = answer.retrieved
    if found is None:
        return []
    is_unlikely = answer.confidence.label == "unlikely"
    if is_unlikely and (by_words or _only_asks(found.question.text)):
        return []
    passages = {ranked.passage.memory: ranked.passage for ranked in found.ranked}
    parts, is_confident = _parts(found.question), answer.confidence.chance >= _LEAST_CHANCE
    subject = _subject_terms(found.question.text)

    def is_on_the_subject(hit: Hit) -> bool:
        """Whether it is a note on the prompt's subject.

        Recall's confidence is about answering a question, so it is low for a task. Such a note
        answers nothing, but is still useful.
        """
        passage = passages[hit.memory.id]
        is_near = (passage.similarity or 0) >= _ON_THE_SUBJECT
        return is_near and _is_a_note(hit) and not subject.isdisjoint(passage.terms.split())

    def is_relevant(hit: Hit) -> bool:
        passage, penalty = passages[hit.memory.id], _PENALTY.get(hit.memory.kind, 0)
        if penalty and not subject:  # "commit and push" is near every other time that it was said
            return False
        if hit.memory.kind == "turn" and _subject_terms(hit.memory.text) <= subject:
            return False
        held = set(passage.terms.split())
        share = max(_share(part, held) for part in parts)
        has_the_words = share >= _LEAST_SHARE + (0.2 if by_words else penalty)
        if by_words or passage.similarity is None:
            return has_the_words
        cosine = passage.similarity - penalty
        is_an_answer = hit.memory.kind == "turn" and passage.speaker == "assistant"
        if not is_confident or (penalty and not share) or (is_an_answer and not has_the_words):
            return cosine >= _UNMISTAKABLE
        return cosine >= (_NOT_FAR if has_the_words else _NEAR)

    hits = [
        hit
        for place, hit in enumerate(answer.hits)
        if (not is_unlikely and is_relevant(hit))
        or (not by_words and place < _FIRST_FEW and is_on_the_subject(hit))
    ]
    return _without_repeats(list(filter(_is_informative, hits)))


def _subject_terms(text: str) -> set[str]:
    return set(terms(text)) - _ROUTINE


def _parts(question: Question) -> list[dict[str, float]]:
    """The terms of the whole, and of each sentence of a short one, with their rarity."""
    # A young project has seen few words, so a new one is worth no more than the rarest known.
    most = max((question.terms.get(term, 0) for term in question.counts), default=1)
    whole = {term: min(rarity, most) for term, rarity in question.terms.items()}
    each = sentences(question.text)
    apart = map(terms, each) if 1 < len(each) <= _FEW_SENTENCES else ()
    return [whole, *({term: whole[term] for term in part if term in whole} for part in apart)]


def _share(asked: dict[str, float], held: set[str]) -> float:
    """The weighted share of the asked terms that a passage has. One shared term counts as none."""
    shared = asked.keys() & held
    if len(shared) < _LEAST_TERMS:
        return 0
    return sum(asked[term] for term in shared) / (sum(asked.values()) or 1)


def _is_a_note(hit: Hit) -> bool:
    """Whether someone wrote it down on purpose, unlike a turn, a commit or a document's passage."""
    found_in = hit.memory.body.get("found_in", {})
    is_a_passage = hit.memory.kind == "note" and found_in.get("format") not in (None, SHARED)
    return not (is_a_passage or hit.memory.kind in _PENALTY)


def _only_asks(text: str) -> bool:
    return all(part.endswith("?") for part in sentences(text))


def _is_informative(hit: Hit) -> bool:
    is_current = hit.is_current and "outdated" not in hit.flags
    return is_current and (hit.memory.kind != "turn" or _states_something(hit))


def _states_something(turn: Hit) -> bool:
    """An old question or request is no knowledge, and nor is the agent's account of its steps."""
    speaker, text = turn.memory.body.get("speaker"), turn.memory.text
    parts = sentences(text)
    asking = list(map(is_a_request, parts))
    if speaker in ("user", "pasted"):
        if len(text.split()) < _STATEMENT_WORDS or len(text) > _STATEMENT_CHARS:
            return False
        return not (any(asking) or _POLITE_REQUEST.search(text) or _OF_THE_MOMENT.search(text))
    is_narration = asking[0] or text.endswith(":") or (asking[-1] and not text.endswith("?"))
    return speaker != "tool" and not (is_narration or text.startswith(_SUMMARY))


def _without_repeats(hits: list[Hit]) -> list[Hit]:
    """Drop repeats, and any turn whose statement is also among the hits by itself."""
    points = [hit.memory.text for hit in hits if hit.memory.kind != "turn"]
    distinct: dict[str, Hit] = {}
    for hit in hits:
        said = hit.memory.text.replace("**", "")
        if hit.memory.kind != "turn" or not any(point in said for point in points):
            distinct.setdefault(hit.text, hit)
    return list(distinct.values())
