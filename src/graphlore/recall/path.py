"""Show how a reply's hits connect: `billing → owned by → payments team → led by → Dana`.

The path is made from the hits' own words in the log, so each of its steps is cited in the reply.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from graphlore.index.knowledge import knowledge_in
from graphlore.index.memory import entity_id
from graphlore.recall.hits import Hit
from graphlore.recall.question import Question
from graphlore.text.fence import as_data
from graphlore.text.names.entities import Entity
from graphlore.text.statements.relations import INVERSES
from graphlore.text.terms import terms

_MOST_STEPS = 4
_STEPS_A_NAME = 6


class _Step(NamedTuple):
    start: Entity
    arrow: str
    end: Entity
    memory: str
    asked: frozenset[str]  # the question's terms that it accounts for


def path_lines(hits: list[Hit], question: Question) -> list[str]:
    """The path from a name in the question that best fits its words, if it joins several hits."""
    if len(hits) < 2 or not question.entities or not question.shape.is_question:
        return []
    steps: defaultdict[str, list[_Step]] = defaultdict(list)
    holding = [hit for hit in hits if hit.is_current or not question.view.history]
    for step in _steps([hit for hit in holding if "outdated" not in hit.flags], question):
        steps[entity_id(step.start.key)].append(step)

    def extended(path: tuple[_Step, ...]) -> Iterator[tuple[_Step, ...]]:
        yield path
        seen = {path[0].start.key, *(step.end.key for step in path)}
        for step in steps[entity_id(path[-1].end.key)][:_STEPS_A_NAME]:
            if len(path) < _MOST_STEPS and step.end.key not in seen:
                yield from extended((*path, step))

    def fit(path: tuple[_Step, ...]) -> tuple[int, int]:
        named = {entity_id(step.end.key) for step in path} & question.entities.keys()
        return len(named.union(*(step.asked for step in path))), -len(path)

    firsts = [step for name in question.entities for step in steps[name][:_STEPS_A_NAME]]
    best = max((path for step in firsts for path in extended((step,))), key=fit, default=())
    if len({step.memory for step in best}) < 2 or not fit(best)[0]:
        return []
    rest = "".join(f" {step.arrow} {step.end.name}" for step in best)
    return [as_data(f"path: {best[0].start.name}{rest}")]


def _steps(hits: list[Hit], question: Question) -> Iterator[_Step]:
    """Each relation that a hit states, in both directions."""
    for hit in hits:
        for source, name, target in knowledge_in(hit.memory).relations:
            inverse = INVERSES.get(name.replace("-", " ").replace("_", " "))
            asked = frozenset(question.terms.keys() & terms(f"{name} {inverse or ''}"))
            back = f"→ {inverse} →" if inverse else f"← {name} ←"
            yield _Step(source, f"→ {name} →", target, hit.memory.id, asked)
            yield _Step(target, back, source, hit.memory.id, asked)
