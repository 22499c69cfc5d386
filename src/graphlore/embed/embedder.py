"""An embedding model in use: loaded in the background, with its cache."""

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from functools import lru_cache
from pathlib import Path

from graphlore.embed.cache import VectorCache
from graphlore.embed.loader import ModelLoader
from graphlore.embed.model import Model, Vector
from graphlore.embed.providers import source_of
from graphlore.errors import ModelUnavailable
from graphlore.settings import DEFAULT_EMBEDDER, Settings
from graphlore.util.database import retry_after_damage

_SAMPLE = "Graphlore embeds this sentence to recognise a model."
_RECENT = 32  # new memories that may be on their way at once
_SAME_MODEL = 0.99  # a cosine; other hardware rounds differently


class Embedder:
    def __init__(
        self, name: str, cache_folder: Path, wait_seconds: float, settings: Settings | None = None
    ) -> None:
        """`settings` say where an endpoint is."""
        source = source_of(name, settings or Settings())
        self.name = source.name
        self.tag = source.tag  # keeps models' vectors apart
        self.is_endpoint = source.provider == "endpoint"
        self.computed = 0  # passages that were not in the cache
        self._source = source
        self._cache = VectorCache(cache_folder / f"{self.tag}.sqlite")
        self._loader = ModelLoader(
            self.name, self._load, wait_seconds, 2 if self.is_endpoint else 60
        )
        self._questions: dict[str, Future[Vector]] = {}  # those being embedded
        self._lock_for = lru_cache(_RECENT)(lambda _text: threading.Lock())
        self._recent = lru_cache(_RECENT)(lambda text: self._embed([text])[0])

    def warm_up(self) -> Future[Model]:
        return self._loader.start()

    def is_ready(self, wait_seconds: float | None = None) -> bool:
        return self._loader.is_ready(wait_seconds)

    def raise_if_failed(self) -> None:
        self._loader.raise_if_failed()

    def require(self) -> None:
        """Raises ModelUnavailable unless the model is loaded."""
        self._loader.model()

    def question(self, text: str) -> Vector:
        """Embed a question. It is not cached, since a question must leave no trace, but those who
        ask the same at the same moment share one run. Different questions run side by side: in
        one batch, each vector would depend on the others."""
        own: Future[Vector] = Future()
        run = self._questions.setdefault(text, own)
        if run is own:
            try:
                with self._loader.using() as model:
                    own.set_result(model.embed_question(text))
            except BaseException as error:  # noqa: BLE001 - the future raises it
                own.set_exception(error)
            finally:
                del self._questions[text]
        return run.result()

    def new_passage(self, text: str) -> Vector:
        """Embed a new passage once, for both the store and the search for similar memories."""
        with self._lock_for(text):
            return self._recent(text)

    def passages(self, texts: Sequence[str]) -> list[Vector]:
        vectors = self._cache.get(texts)
        if missing := [text for text in dict.fromkeys(texts) if text not in vectors]:
            made = self._embed(missing) if missing[1:] else [self.new_passage(missing[0])]
            fresh = dict(zip(missing, made, strict=True))
            self._cache.put(fresh)
            self.computed += len(fresh)
            vectors |= fresh
        return [vectors[text] for text in texts]

    def cached(self, texts: Iterable[str]) -> dict[str, Vector]:
        return self._cache.get(texts)

    def discard_cache_if_unsound(self) -> bool:
        return self._cache.discard_if_unsound()

    def uncached(self, texts: Sequence[str]) -> list[Vector]:
        """Embed without caching, for parts of a passage, which `forget` would not find."""
        return self._embed(texts)

    def uncache(self, texts: Sequence[str]) -> None:
        self._cache.erase(texts)
        self._lock_for.cache_clear()
        self._recent.cache_clear()

    def close(self) -> None:
        self._cache.close()

    def _embed(self, texts: Sequence[str]) -> list[Vector]:
        with self._loader.using() as model:
            return model.embed(texts)

    def _load(self) -> Model:
        model = self._source.load()
        if self.name != DEFAULT_EMBEDDER:
            (sample,) = model.embed([_SAMPLE])
            retry_after_damage(lambda: self._recognise(sample))
        return model

    def _recognise(self, sample: Vector) -> None:
        """Raise if the model's vector for a sample has changed.

        A hub or an endpoint can put other weights behind the same name.
        """
        self._cache.put({_SAMPLE: sample})  # keeps the first that it was given
        first = self._cache.get([_SAMPLE]).get(_SAMPLE, sample)
        if len(first) != len(sample) or first @ sample < _SAME_MODEL:
            name, _, number = self.name.partition("#")
            renamed = f"{name}#{int(number) + 1 if number.isdecimal() else 2}"
            raise ModelUnavailable(f'its vectors have changed; run: graphlore re-embed "{renamed}"')
