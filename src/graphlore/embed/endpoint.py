"""A model behind an OpenAI-compatible embeddings endpoint, such as Ollama's."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ValidationError

from graphlore.embed.model import Vector, unit
from graphlore.errors import InvalidInput, ModelUnavailable
from graphlore.settings import Settings
from graphlore.util.endpoint import Endpoint

_BATCH = 32
_MAX_CHARS = 2000  # more than a passage has; some servers refuse a long text instead of cutting it
_MAX_DIMENSIONS = 4096  # of a Neo4j vector index
_QUESTION_SECONDS = 5.0


class _Item(BaseModel):
    index: int | None = None
    embedding: list[float]


class _Reply(BaseModel):
    data: list[_Item]


class EndpointModel:
    def __init__(self, name: str, settings: Settings) -> None:
        url, key = settings.embedder_url, settings.embedder_key
        try:
            self._endpoint = Endpoint("GRAPHLORE_EMBEDDER", url, "/embeddings", key)
        except InvalidInput as error:  # it must fail no write and no recall
            raise ModelUnavailable(str(error)) from None
        self._name, self._host = name, self._endpoint.host
        self._seconds = settings.embedder_timeout
        self._dimensions: int | None = None

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return [vector for batch in batches for vector in self._ask(batch, self._seconds)]

    def embed_question(self, text: str) -> Vector:
        return self._ask([text], min(self._seconds, _QUESTION_SECONDS))[0]

    def _ask(self, texts: Sequence[str], seconds: float) -> list[Vector]:
        request = {"model": self._name, "input": [text[:_MAX_CHARS] or " " for text in texts]}
        return self._vectors(self._endpoint.post(request, seconds), len(texts))

    def _vectors(self, content: bytes, count: int) -> list[Vector]:
        try:
            items = _Reply.model_validate_json(content).data
        except ValidationError:
            raise ModelUnavailable(f"the reply of {self._host} holds no embeddings") from None
        rows = {
            n if item.index is None else item.index: item.embedding for n, item in enumerate(items)
        }
        if len(items) != count or sorted(rows) != list(range(count)):
            raise ModelUnavailable(f"{self._host} did not give one vector for each text")
        self._dimensions = self._dimensions or len(rows[0])
        if any(len(row) != self._dimensions for row in rows.values()):
            raise ModelUnavailable(f"{self._host} gave vectors of different sizes")
        if self._dimensions > _MAX_DIMENSIONS:
            raise ModelUnavailable(f"its vectors have more than {_MAX_DIMENSIONS} dimensions")
        return [unit(np.array(rows[n])) for n in range(count)]
