"""The Python API, which `graphlore.open()` returns."""

import os
import weakref
from collections.abc import Callable
from typing import Any, Self

from graphlore.catalog import CATALOG
from graphlore.errors import InvalidInput
from graphlore.runtime.workspace import Workspace
from graphlore.settings import Settings


class Graphlore:
    """The verbs as methods. Each returns its JSON result, or with `format="text"` its text.

    Safe to share between threads. docs/verbs.md lists each verb's keyword arguments.
    """

    def __init__(self, settings: Settings) -> None:
        self._workspace = Workspace(settings, CATALOG)
        self._close = weakref.finalize(self, self._workspace.close)  # receipts are not lost at exit

    @property
    def workspace(self) -> Workspace:
        """For adapters, which also call the services that users cannot call by name."""
        if not self._close.alive:
            raise InvalidInput("this memory is closed; call graphlore.open() again")
        return self._workspace

    def remember(self, text: str, **arguments: Any) -> Any:
        return self.call("remember", text=text, **arguments)

    def recall(self, query: str, **arguments: Any) -> Any:
        return self.call("recall", query=query, **arguments)

    def show(self, id: str, **arguments: Any) -> Any:
        return self.call("show", id=id, **arguments)

    def link(self, source: str, relation: str, target: str, **arguments: Any) -> Any:
        return self.call("link", source=source, relation=relation, target=target, **arguments)

    def retract(self, id: str, why: str | None = None, **arguments: Any) -> Any:
        return self.call("retract", id=id, why=why, **arguments)

    def forget(self, id: str | None = None, why: str | None = None, **arguments: Any) -> Any:
        return self.call("forget", id=id, why=why, **arguments)

    def brief(self, focus: str | None = None, **arguments: Any) -> Any:
        return self.call("brief", focus=focus, **arguments)

    def import_(self, path: str | os.PathLike[str], **arguments: Any) -> Any:
        return self.call("import", path=path, **arguments)

    def push(self, **arguments: Any) -> Any:
        return self.call("push", **arguments)

    def status(self, **arguments: Any) -> Any:
        return self.call("status", **arguments)

    def verify(self, cite: str | None = None, **arguments: Any) -> Any:
        return self.call("verify", cite=cite, **arguments)

    def rebuild(self, **arguments: Any) -> Any:
        return self.call("rebuild", **arguments)

    def re_embed(self, model: str | None = None, **arguments: Any) -> Any:
        return self.call("re-embed", model=model, **arguments)

    def cypher(self, query: str | None = None, **arguments: Any) -> Any:
        return self.call("cypher", query=query, **arguments)

    def doctor(self, **arguments: Any) -> Any:
        return self.call("doctor", **arguments)

    def call(self, verb: str, /, format: str = "json", **arguments: Any) -> Any:
        """Any verb, by its name."""
        if verb not in CATALOG.verbs:
            raise InvalidInput(f"no verb is called {verb!r}; there are {', '.join(CATALOG.verbs)}")
        reply = CATALOG.verbs[verb].call(self.workspace, arguments | {"format": format})
        return reply.data if format == "json" else reply.text

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """Every other verb. It takes by position what its command does."""
        if name not in CATALOG.verbs:
            raise AttributeError(f"no verb is called {name!r}")
        names = CATALOG.verbs[name].positional

        def method(*positional: Any, **arguments: Any) -> Any:
            if len(positional) > len(names):
                raise TypeError(f"{name} takes by position: {', '.join(names) or 'nothing'}")
            return self.call(name, **dict(zip(names, positional, strict=False)), **arguments)

        return method

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
