"""How repeats, answers, proposals, feedback and tasks' outcomes appear in the graph.

(:Memory)-[:REPEATS|REINFORCES|ANSWERS]->(:Memory)
(:Memory)-[:RATED]->(:Feedback)
(:Task)-[:RELIED_ON {passed}]->(:Memory)

Merges and doubts are paths over these and the edges of missions: see cypher/merges.cypher and
cypher/doubts.cypher. So they change as soon as a memory on the path is withdrawn.
"""

from collections.abc import Iterator

from graphlore.features.learning import events
from graphlore.features.missions.events import FindingReported
from graphlore.features.missions.projection import FINDING, TASK
from graphlore.index.memory import RECORDED, owner_of, recorded_at
from graphlore.log.event import Event
from graphlore.store.changes import MEMORY, Change, Edge, Node, Prune, Ref, Update, audience

FEEDBACK = "Feedback"

_SAID = ("agent", "verdict", "why")


def changes_of(event: Event, project: str) -> Iterator[Change]:
    links = event.links

    def edge(source: Ref, type: str, memory: str, **more: bool) -> Edge:
        properties = {"recorded_at": recorded_at(event), **more}
        return Edge(source, type, Ref(MEMORY, memory), properties=properties)

    if event.type == RECORDED:
        me = Ref(MEMORY, event.id)
        if "twin" in links:
            yield edge(me, "REPEATS", links["twin"])
        yield from (edge(me, "ANSWERS", question) for question in links.get("answers", ()))
    elif reinforced := events.Reinforced.of(event):
        yield edge(Ref(MEMORY, reinforced.memory), "REINFORCES", reinforced.twin)
    elif credited := events.Credited.of(event):
        for memory in credited.memories:
            yield edge(Ref(TASK, credited.task), "RELIED_ON", memory, passed=credited.passed)
    elif given := events.FeedbackGiven.of(event):
        yield from _feedback(event, given, project)
    elif event.type == FindingReported.TYPE and event.agent == events.PROPOSER and event.body:
        yield Update(Ref(FINDING, event.id), {"proposal": event.body.get("proposal")})
    for erased in event.erases:
        yield Update(Ref(FEEDBACK, erased), dict.fromkeys(_SAID))
        yield Update(Ref(FINDING, erased), {"proposal": None})


def _feedback(event: Event, given: events.FeedbackGiven, project: str) -> Iterator[Change]:
    """The edge starts at the memory, so that erasing the memory removes the node too."""
    me = Ref(FEEDBACK, event.id)
    properties = {"recorded_at": recorded_at(event), "cite": event.cite, "project": project}
    properties["audience"] = audience(owner_of(event))
    if event.body is not None:
        properties |= zip(_SAID, (event.agent, given.verdict, event.body.get("why")), strict=True)
    yield Node(me, properties)
    yield Edge(Ref(MEMORY, given.part_of), "RATED", me)
    yield Prune(me)  # in a rebuild, the memory may be forgotten already
