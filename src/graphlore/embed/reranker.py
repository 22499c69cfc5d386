"""A cross-encoder, which reads a question and a passage together."""

from collections.abc import Sequence
from concurrent.futures import Future

from graphlore.embed.loader import ModelLoader
from graphlore.embed.providers import require_folder
from graphlore.embed.pytorch import CrossModel


class Reranker:
    def __init__(self, name: str, wait_seconds: float) -> None:
        self.name = name
        self._loader = ModelLoader(name, lambda: CrossModel(require_folder(name)), wait_seconds)

    def warm_up(self) -> Future[CrossModel]:
        return self._loader.start()

    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        """A raw logit for each text, higher for a better answer. Raises ModelUnavailable."""
        if not texts:
            return []
        with self._loader.using() as model:
            return model.logits(question, texts)
