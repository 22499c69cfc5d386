"""A model behind an OpenAI-compatible embeddings endpoint, such as Ollama's."""

from collections.abc import Sequence
from functools import partial

import httpx2
import numpy as np
from pydantic import BaseModel, ValidationError

from graphlore.embed.model import Vector, unit
from graphlore.errors import ModelUnavailable
from graphlore.network import is_loopback
from graphlore.settings import Settings
from graphlore.threads import in_background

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
        url = httpx2.URL((settings.embedder_url or "").rstrip("/"))
        if url.scheme not in ("http", "https") or not url.host:
            raise ModelUnavailable("set GRAPHLORE_EMBEDDER_URL, such as http://localhost:11434/v1")
        self._key = settings.embedder_key.get_secret_value().strip()
        is_local = is_loopback(url.host)
        if self._key and url.scheme == "http" and not is_local:
            raise ModelUnavailable("the key would travel unencrypted; use an https:// URL")
        self._name = name
        self._url = url.copy_with(
            path=url.path.removesuffix("/embeddings").rstrip("/") + "/embeddings"
        )
        self._host = url.netloc.decode()  # the rest of a URL may hold a secret
        self._seconds = settings.embedder_timeout
        self._dimensions: int | None = None
        self._client = httpx2.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=self._seconds,
            trust_env=not is_local,  # what is meant for this machine goes through no proxy
        )

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return [vector for batch in batches for vector in self._ask(batch, self._seconds)]

    def embed_question(self, text: str) -> Vector:
        return self._ask([text], min(self._seconds, _QUESTION_SECONDS))[0]

    def _ask(self, texts: Sequence[str], seconds: float) -> list[Vector]:
        request = {"model": self._name, "input": [text[:_MAX_CHARS] or " " for text in texts]}
        try:  # the client's own time-out is for each read, so a trickle would outlast it
            reply = in_background(partial(self._client.post, self._url, json=request)).result(
                seconds
            )
        except (TimeoutError, httpx2.TimeoutException):
            raise ModelUnavailable(f"{self._host} did not answer in {seconds:g} s") from None
        except httpx2.HTTPError as error:
            raise ModelUnavailable(f"{self._host} is out of reach: {self._quote(error)}") from None
        if not reply.is_success:
            said = self._quote(reply.text)
            raise ModelUnavailable(f"{self._host} answered {reply.status_code}: {said}")
        return self._vectors(reply.content, len(texts))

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

    def _quote(self, said: object) -> str:
        text = str(said).replace(self._key, "…") if self._key else str(said)
        return " ".join(text[:160].split())
