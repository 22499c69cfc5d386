"""Handing writes to `receive`, on a team server or in another home, a batch at a time."""

from collections.abc import Iterable, Iterator
from typing import Any

from graphlore.features.memory.remember import Remember
from graphlore.features.privacy.arguments import masked_value
from graphlore.features.sync.receive import MAX_PARCELS, Outcome, Parcel, receive
from graphlore.projection.decisions import Draft
from graphlore.runtime.verb import M, Verb
from graphlore.runtime.workspace import Workspace
from graphlore.text.times.moments import stamp

_BATCH_BYTES = 1_000_000  # with one item more, still within a request's limit


class Sender:
    def __init__(self, target: Workspace, project: str) -> None:
        self._target = target
        self._project = project
        self._twins: dict[str, str] = {}

    def send(self, parcels: Iterable[Parcel]) -> Iterator[tuple[Parcel, Outcome]]:
        for batch in batches(parcels, MAX_PARCELS):
            renamed = [self._packed(parcel) for parcel in batch]
            for parcel, outcome in zip(batch, self._call(parcels=renamed)["outcomes"], strict=True):
                if parcel.id and "twin" in outcome:
                    self._twins[parcel.id] = outcome["twin"]
                yield parcel, outcome

    def finish(self, *, wait_for_vectors: bool) -> list[str]:
        """Wait until all is indexed. Returns what is lacking."""
        return list(self._call(finish="vectors" if wait_for_vectors else "graph")["degraded"])

    def call(self, service: Verb[Any], **arguments: Any) -> dict[str, Any]:
        return service.call(self._target, arguments | {"project": self._project}).data

    def _call(self, **arguments: Any) -> dict[str, Any]:
        return self.call(receive, **arguments)

    def _packed(self, parcel: Parcel) -> dict[str, Any]:
        packed = parcel.renamed(self._twins).model_dump(mode="json", exclude_none=True)
        if self._target.server and self._target.settings.redact:  # before it leaves the machine
            packed["arguments"] = masked_value("arguments", packed["arguments"])
        return packed


def parcel_of(draft: Draft, **provenance: Any) -> Parcel:
    arguments = {name: draft.body[name] for name in Remember.model_fields if name in draft.body}
    arguments |= {"supersedes": draft.supersedes, "private": draft.private}
    arguments |= {
        "at": draft.at and stamp(draft.at),
        "ttl": draft.ttl and draft.ttl.total_seconds(),
    }
    provenance["found_in"] = draft.body.get("found_in")
    return Parcel(verb="remember", arguments=arguments, occurrence=draft.occurrence, **provenance)


def batches(items: Iterable[M], most: int) -> Iterator[list[M]]:
    """Each fits in one request."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += len(item.model_dump_json().encode())
        if len(batch) == most or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
