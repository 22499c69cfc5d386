"""The models of one process, which its projects share."""

from graphlore.embed.embedder import Embedder
from graphlore.embed.reranker import Reranker
from graphlore.settings import Settings

# How long a caller waits for a model's first download.
_SERVER_WAIT_SECONDS = 15
_OWN_WAIT_SECONDS = 120


def is_off(name: str) -> bool:
    return name.lower() == "none"


class Models:
    def __init__(self, settings: Settings, *, serving: bool = False) -> None:
        self._settings = settings
        self._wait_seconds = _SERVER_WAIT_SECONDS if serving else _OWN_WAIT_SECONDS
        self._embedders: dict[str, Embedder] = {}
        self.configured = None if is_off(settings.embedder) else self.embedder(settings.embedder)
        self.reranker = (
            None if is_off(settings.reranker) else Reranker(settings.reranker, self._wait_seconds)
        )

    def embedder(self, name: str) -> Embedder:
        """Nothing is loaded until it is used."""
        new = Embedder(name, self._settings.vector_folder, self._wait_seconds, self._settings)
        return self._embedders.setdefault(new.tag, new)

    def close(self) -> None:
        for embedder in list(self._embedders.values()):
            embedder.close()
