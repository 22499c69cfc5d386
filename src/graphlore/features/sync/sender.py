"""Sends operations in batches to `receive`, on a team server or in another home."""

from collections.abc import Iterable, Iterator
from typing import Any

from graphlore.features.privacy.arguments import masked_value
from graphlore.features.sync.operations import Operation
from graphlore.features.sync.receive import MAX_OPERATIONS, Outcome, receive
from graphlore.runtime.verb import M, Verb
from graphlore.runtime.workspace import Workspace

_BATCH_BYTES = 1_000_000  # with one item more, still within a request's limit


class Sender:
    def __init__(self, target: Workspace, project: str) -> None:
        self._target = target
        self._project = project
        self.twins: dict[str, str] = {}  # the other log's ids for memories that it had already

    def send(self, operations: Iterable[Operation]) -> Iterator[tuple[Operation, Outcome]]:
        for batch in batches(operations, MAX_OPERATIONS):
            renamed = [self._serialised(operation) for operation in batch]
            for operation, outcome in zip(
                batch, self._call(parcels=renamed)["outcomes"], strict=True
            ):
                if operation.id and "twin" in outcome:
                    self.twins[operation.id] = outcome["twin"]
                yield operation, outcome

    def finish(self, *, wait_for_vectors: bool) -> list[str]:
        """Wait until all is indexed. Returns what is degraded."""
        return list(self._call(finish="vectors" if wait_for_vectors else "graph")["degraded"])

    def call(self, service: Verb[Any], **arguments: Any) -> dict[str, Any]:
        return service.call(self._target, arguments | {"project": self._project}).data

    def _call(self, **arguments: Any) -> dict[str, Any]:
        return self.call(receive, **arguments)

    def _serialised(self, operation: Operation) -> dict[str, Any]:
        fields = operation.renamed(self.twins).model_dump(mode="json", exclude_none=True)
        if self._target.server and self._target.settings.redact:  # before it leaves the machine
            fields["arguments"] = masked_value("arguments", fields["arguments"])
        return fields


def batches(items: Iterable[M], most: int) -> Iterator[list[M]]:
    """Split items into lists that each fit in one request."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += len(item.model_dump_json().encode())
        if len(batch) == most or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
