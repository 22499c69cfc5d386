"""Models that sentence-transformers runs, on a GPU where there is one."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphlore.embed.model import Vector, unit
from graphlore.errors import ModelUnavailable

_BATCH = 32
_MAX_CHARS = 8192  # spares tokenising the rest of a long query


class SentenceModel:
    def __init__(self, name: str) -> None:
        self._model = _load("SentenceTransformer", name)
        self._lock = threading.Lock()  # its tokeniser is not safe to share

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        by_length = sorted(set(texts), key=len)  # so that a batch needs little padding
        vectors: dict[str, Vector] = {}
        for start in range(0, len(by_length), _BATCH):
            batch = by_length[start : start + _BATCH]
            vectors |= zip(batch, self._encode(self._model.encode_document, batch), strict=True)
        return [vectors[text] for text in texts]

    def embed_question(self, text: str) -> Vector:
        return self._encode(self._model.encode_query, [text])[0]

    def _encode(self, encode: Any, texts: list[str]) -> list[Vector]:
        with self._lock:
            rows = encode([text[:_MAX_CHARS] for text in texts], show_progress_bar=False)
        return [unit(row.astype(np.float32)) for row in rows]


class CrossModel:
    def __init__(self, name: str) -> None:
        self._model = _load("CrossEncoder", name)
        self._lock = threading.Lock()
        if self._model.num_labels != 1:
            raise ModelUnavailable("it gives several scores for a pair, and a reranker gives one")

    def logits(self, question: str, texts: Sequence[str]) -> list[float]:
        pairs = [(question[:_MAX_CHARS], text[:_MAX_CHARS]) for text in texts]
        with self._lock:
            logits = self._model.predict(pairs, activation_fn=lambda x: x, show_progress_bar=False)
        if not np.isfinite(logits).all():
            raise ModelUnavailable("a score is not a number")
        return [float(logit) for logit in logits]


def _load(kind: str, name: str) -> Any:
    """From a folder or the local cache; the network is used for the first download only."""
    try:
        import sentence_transformers
    except ModuleNotFoundError as error:
        raise ModelUnavailable(
            f"{error.name} is not installed; run: pip install 'graphlore[models]'"
        ) from error
    from huggingface_hub import constants
    from transformers.utils import logging

    constants.HF_HUB_DISABLE_TELEMETRY = True  # else even a cached model calls the hub
    logging.disable_progress_bar()
    load = getattr(sentence_transformers, kind)
    try:
        return load(name, trust_remote_code=False, local_files_only=True)
    except (OSError, ValueError):
        return load(name, trust_remote_code=False)
