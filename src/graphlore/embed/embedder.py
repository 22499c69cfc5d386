"""The configured model: loaded once and in the background, with its cache."""

import hashlib
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from graphlore.embed.cache import VectorCache
from graphlore.embed.model import Model, Vector
from graphlore.errors import ModelUnavailable
from graphlore.threads import in_background

_RETRY_SECONDS = 60


class Embedder:
    def __init__(self, name: str, cache_folder: Path, patience: float) -> None:
        """A caller waits for the model until `patience` seconds after its loading began."""
        self.name = name
        self.tag = hashlib.sha256(name.encode()).hexdigest()[:8]  # keeps models' vectors apart
        self._cache = VectorCache(cache_folder / f"{self.tag}.sqlite")
        self._patience = patience
        self._lock = threading.Lock()
        self._loading: Future[Model] | None = None
        self._first_try = self._last_try = 0.0
        self.computed = 0  # passages that were not in the cache

    def warm_up(self) -> Future[Model]:
        with self._lock:
            now = time.monotonic()
            if self._loading is None:
                self._first_try = now
            elif not (self._failed() and now > self._last_try + _RETRY_SECONDS):
                return self._loading
            self._loading, self._last_try = in_background(self._load), now
            return self._loading

    def question(self, text: str) -> Vector:
        """Not cached: a question must leave no trace."""
        return self._model().embed([text])[0]

    def passages(self, texts: Sequence[str]) -> list[Vector]:
        vectors = self._cache.get(texts)
        if missing := [text for text in dict.fromkeys(texts) if text not in vectors]:
            fresh = dict(zip(missing, self._model().embed(missing), strict=True))
            self._cache.put(fresh)
            self.computed += len(fresh)
            vectors |= fresh
        return [vectors[text] for text in texts]

    def close(self) -> None:
        self._cache.close()

    def _model(self) -> Model:
        loading = self.warm_up()
        try:
            return loading.result(max(0, self._first_try + self._patience - time.monotonic()))
        except TimeoutError:
            raise ModelUnavailable(f"the model {self.name} is still being fetched") from None

    def _failed(self) -> bool:
        return bool(self._loading and self._loading.done() and self._loading.exception())

    def _load(self) -> Model:
        try:
            from graphlore.embed.onnx import OnnxModel

            return OnnxModel(self.name)
        except Exception as error:  # three libraries, and two raise bare Exception
            reason = str(error).strip().partition("\n")[0][:160]
            message = f"the model {self.name} cannot be loaded or downloaded ({reason})"
            raise ModelUnavailable(message) from error
