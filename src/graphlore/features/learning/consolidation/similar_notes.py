"""Notes that say nearly the same, and notes that contradict each other."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from graphlore.features.learning.proposals import Proposal
from graphlore.index.memory import Memory
from graphlore.text.statements import duplicates
from graphlore.text.statements.revisions import MAX_CHARS, revises
from graphlore.text.terms import STOP_TERMS, terms

_RAREST = 4  # two notes are compared if they share one of this many of their rarest terms
_MOST_COMPARED = 30  # for each of those
_NEAR, _RELATED = 0.7, 0.3  # shares of terms in common
_MOST_MERGED = 20
_LOST_IN_A_MERGE = {"key", "pin", "anchor"}


def merges(notes: Sequence[Memory]) -> Iterator[Proposal]:
    """Propose to merge each group of agreeing notes into the longest, so that no word is lost."""
    free = [m for m in notes if not (_LOST_IN_A_MERGE & m.body.keys() or m.expires_at)]
    groups: defaultdict[str, list[Memory]] = defaultdict(list)
    taken: set[str] = set()
    for short, full in _pairs(sorted(free, key=lambda memory: -len(memory.text)), _NEAR, flip=True):
        is_free = short.id not in taken and full.id not in taken and short.id not in groups
        if is_free and _are_peers(short, full) and duplicates.agrees(short.text, full.text):
            group = groups[full.id] = groups[full.id] or [full]
            if len(group) < _MOST_MERGED:
                group.append(short)
                taken.add(short.id)
    for group in groups.values():
        full, at = group[0], min(memory.at for memory in group)
        ids = [memory.id for memory in group]
        yield Proposal("merge", full.text, ids, full.kind, about=full.body.get("about", ()), at=at)


def contradictions(notes: Sequence[Memory]) -> Iterator[Proposal]:
    """Propose that the latest note supersedes the earlier ones that give another value."""
    latest = {older.id: newer for older, newer in _revisions(notes)}
    revised: defaultdict[str, list[str]] = defaultdict(list)
    for older, newer in latest.items():
        revised[newer.id].append(older)
    for newer in {each.id: each for each in latest.values()}.values():
        replaced, about = revised[newer.id][-_MOST_MERGED:], newer.body.get("about", ())
        yield Proposal(
            "contradiction", newer.text, [newer.id], newer.kind, replaced, about, newer.at
        )


def _revisions(notes: Sequence[Memory]) -> Iterator[tuple[Memory, Memory]]:
    """Pairs of an older note and a newer one that gives another value, ordered by the newer."""
    short = [m for m in notes if len(m.text) <= MAX_CHARS and not m.expires_at]
    for older, newer in _pairs(sorted(short, key=lambda m: (m.at, m.event.seq)), _RELATED):
        old, new = older.body, newer.body
        are_apart = ("key" in old and "key" in new) or old.get("speaker") != new.get("speaker")
        if "about" in old and "about" in new and set(old["about"]).isdisjoint(new["about"]):
            continue
        if not are_apart and revises(newer.text, older.text):
            yield older, newer


def _are_peers(one: Memory, other: Memory) -> bool:
    is_about_the_same = set(one.body.get("about", ())) == set(other.body.get("about", ()))
    is_said_alike = all(one.body.get(name) == other.body.get(name) for name in ("kind", "speaker"))
    are_two_events = all("ref" in m.body and "valid_from" in m.event.links for m in (one, other))
    return is_about_the_same and is_said_alike and not are_two_events


def _pairs(
    notes: Sequence[Memory], least_shared: float, flip: bool = False
) -> Iterator[tuple[Memory, Memory]]:
    """Pairs of notes that share enough terms. The earlier in the list is first, unless `flip`."""
    held = [set(terms(note.text[: duplicates.MAX_CHARS])) - STOP_TERMS for note in notes]
    counts = Counter(term for each in held for term in each)
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for number, own in enumerate(held):
        rarest = sorted((counts[term], term) for term in own if counts[term] > 1)[:_RAREST]
        for other in sorted({n for _, term in rarest for n in holders[term][-_MOST_COMPARED:]}):
            if len(own & held[other]) >= least_shared * len(own | held[other]):
                yield (notes[number], notes[other]) if flip else (notes[other], notes[number])
        for _, term in rarest:
            holders[term].append(number)
