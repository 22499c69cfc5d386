"""How other features recognise an imported memory as one that the log has in another form."""

from collections.abc import Callable
from dataclasses import dataclass

from graphlore.index.journal import Journal, Writer
from graphlore.projection.decisions import Annotator, Draft
from graphlore.projection.provenance import HERE, Provenance
from graphlore.runtime.call import Call

# Given an agent and a draft, names the memory that it is or replaces. HERE means neither.
Match = Callable[[str, Draft], Provenance]


@dataclass(frozen=True)
class Matcher:
    """A feature lists one in `provides`. It is started for each batch, under the log's lock."""

    start: Callable[[Journal, Writer], Match]
    annotate: Annotator | None = None  # adds the links by which it will know a memory again


def matching_links(call: Call) -> list[Annotator]:
    return [each.annotate for each in call.workspace.catalog.provided(Matcher) if each.annotate]


def start_matching(call: Call, log: Writer) -> Match:
    """Combine the features' matchers for one batch. The first that recognises a draft decides."""
    journal = call.project.journal
    matches = [each.start(journal, log) for each in call.workspace.catalog.provided(Matcher)]

    def first_match(agent: str, draft: Draft) -> Provenance:
        found = (match(agent, draft) for match in matches)
        return next((provenance for provenance in found if provenance != HERE), HERE)

    return first_match
