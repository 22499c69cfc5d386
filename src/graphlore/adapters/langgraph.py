"""A LangGraph store whose items are memories: `builder.compile(store=GraphloreStore(memory))`."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from graphlore.adapters.asynchronous import AsyncGraphlore, blocking
from graphlore.client import Graphlore
from graphlore.errors import InvalidInput
from graphlore.features.items import verbs
from graphlore.features.items.tables import KIND, key_of
from graphlore.features.privacy.masking import redact
from graphlore.runtime.verb import Verb


class GraphloreStore(BaseStore):
    supports_ttl = True

    def __init__(
        self,
        memory: Graphlore | AsyncGraphlore,
        *,
        fields: Sequence[str] | None = None,
        private: bool = False,
        erase: bool = False,
    ) -> None:
        """`fields` are the paths that a query searches. With `erase`, `delete` forgets an item and
        its earlier versions; without, it retracts."""
        self._memory = blocking(memory)
        self._fields, self._private, self._erase = fields, private, erase

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _run(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            item = self._ask(verbs.item_get, namespace=op.namespace, name=op.key)["item"]
            return item and Item(**_fields_of(item))
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        if op.value is None:
            self._delete(op)
        else:
            self._put(op)
        return None

    def _put(self, op: PutOp) -> None:
        names = [*op.namespace, op.key]
        if self._memory.workspace.settings.redact and any(redact(name) != name for name in names):
            raise InvalidInput(
                "the namespace or the key looks like a secret, and masked it would name another "
                "item; use a digest of it"
            )
        value, fields = dict(op.value), self._fields if op.index is None else op.index or ()
        if fields is None:
            text = "\n".join(_lines(value))
        else:
            text = "\n".join(found for path in fields for found in get_text_at_path(value, path))
        item = {"namespace": op.namespace, "name": op.key, "value": value}
        self._memory.remember(
            text if text.strip() else f"An item in {'/'.join(op.namespace)}",
            kind=KIND,
            key=key_of(op.namespace, op.key),
            ttl=None if op.ttl is None else f"{op.ttl * 60:f}s",
            meta={KIND: item | {"is_searched": bool(text.strip())}},
            private=self._private,
        )

    def _delete(self, op: PutOp) -> None:
        found = self._ask(verbs.item_get, namespace=op.namespace, name=op.key)
        if self._erase:
            for id in found["versions"]:
                self._memory.forget(id, "deleted from its store")
        elif found["item"]:
            self._memory.retract(found["item"]["id"], "deleted from its store")

    def _search(self, op: SearchOp) -> list[SearchItem]:
        found = self._ask(
            verbs.item_search,
            prefix=op.namespace_prefix,
            query=(op.query or "").strip() or None,
            filter=op.filter,
            limit=op.limit,
            offset=op.offset,
        )
        return [SearchItem(**_fields_of(item), score=item["score"]) for item in found["items"]]

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        chosen = {
            tuple(namespace[: op.max_depth])
            for namespace in self._ask(verbs.item_namespaces)["namespaces"]
            if all(_meets(namespace, condition) for condition in op.match_conditions or ())
        }
        return sorted(chosen)[op.offset : op.offset + op.limit]

    def _ask(self, service: Verb[Any], **arguments: Any) -> dict[str, Any]:
        return service.call(self._memory.workspace, arguments | {"private": self._private}).data


def _fields_of(item: dict[str, Any]) -> dict[str, Any]:
    same = {name: item[name] for name in ("value", "created_at", "updated_at")}
    return same | {"namespace": tuple(item["namespace"]), "key": item["name"]}


def _lines(value: Any, name: str = "") -> Iterator[str]:
    """A value as text, which is indexed and shown by `recall`."""
    if isinstance(value, Mapping):
        for field, inner in value.items():
            yield from _lines(inner, str(field))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _lines(inner, name)
    elif value is not None:
        yield f"{name}: {value}"


def _meets(namespace: list[str], condition: MatchCondition) -> bool:
    step = 1 if condition.match_type == "prefix" else -1
    pairs = zip(namespace[::step], condition.path[::step], strict=False)
    return len(namespace) >= len(condition.path) and all(want in ("*", has) for has, want in pairs)
