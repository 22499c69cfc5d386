"""Decides which memories are relevant enough to inject.

This is far stricter than recall: an unwanted memory costs tokens and attention at every prompt.
"""

from graphlore.index.source_location import SHARED
from graphlore.recall.hits import Hit
from graphlore.recall.question import Question
from graphlore.recall.search import Answer
from graphlore.text.sentences import sentences
from graphlore.text.terms import STOP_TERMS, terms

_LEAST_CHANCE = 0.4  # that the answer is among the hits at all
_NOT_FAR, _NEAR, _UNMISTAKABLE = 0.3, 0.4, 0.6  # cosines
# There are so many of these, and so much alike, that some are always near.
_PENALTY = {"turn": 0.05, "fix": 0.1, "commit": 0.15}
_LEAST_TERMS, _LEAST_SHARE = 2, 0.35
_FEW_SENTENCES = 5
_FIRST_FEW, _ON_THE_SUBJECT = 3, 0.28  # hits, and a cosine
# Words that steer any session, and so say nothing about its subject.
_WORDS = """
    yes yeah yep yup y n nope ok okay sure right fine good great nice perfect cool lgtm thanks thank
    please sorry hi hello understood got sounds looks go ahead on continue proceed carry keep going
    resume next again retry try stop wait now still else one up out back let know want need like
    done finish ready make made work run ran rerun test lint build check pass fail failure error fix
    commit push pull merge rebase amend branch main master pr open change update add undo revert
    review show explain summarise summarize summary status code file readme docs typo everything
"""
_ROUTINE = STOP_TERMS.union(terms(_WORDS))


def relevant_hits(answer: Answer, *, by_words: bool = False) -> list[Hit]:
    """The hits worth injecting. `by_words` is for errors, whose embeddings are all much alike."""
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
        if not is_confident or (penalty and not share):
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
    return is_current and not (hit.memory.kind == "turn" and _only_asks(hit.text))


def _without_repeats(hits: list[Hit]) -> list[Hit]:
    """Drop repeats, and any turn whose statement is also among the hits by itself."""
    points = [hit.memory.text for hit in hits if hit.memory.kind != "turn"]
    distinct: dict[str, Hit] = {}
    for hit in hits:
        said = hit.memory.text.replace("**", "")
        if hit.memory.kind != "turn" or not any(point in said for point in points):
            distinct.setdefault(hit.text, hit)
    return list(distinct.values())
