"""A sentence model on ONNX Runtime, laid out as the Xenova exports on Hugging Face are."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import constants
from tokenizers import Tokenizer

from graphlore.embed.model import Vector, unit

_INT8, _FLOAT32 = "onnx/model_quantized.onnx", "onnx/model.onnx"
# A new commit of the default model could change its vectors under the same name.
REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}
_MAX_TOKENS = 256
_MAX_CHARS = 16 * _MAX_TOKENS  # spares tokenising the rest of a long query


class OnnxModel:
    def __init__(self, name: str) -> None:
        self._tokenizer = Tokenizer.from_file(_fetch(name, "tokenizer.json"))
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            _weights(name), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [declared.name for declared in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        # One text a run: int8 activations are scaled for the whole batch, so in a batch a text's
        # vector would depend on its companions, and a rebuild would not come back equal.
        if len(texts) == 1:
            return [self._embed_one(texts[0])]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self._embed_one, texts))

    def embed_question(self, text: str) -> Vector:
        return self._embed_one(text)

    def _embed_one(self, text: str) -> Vector:
        ids = np.array([self._tokenizer.encode(text[:_MAX_CHARS]).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        tokens = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        return unit(tokens.mean(axis=0))


def _weights(name: str) -> str:
    """The int8 export where there is one."""
    if Path(name).is_dir():
        return str(Path(name, _INT8 if Path(name, _INT8).is_file() else _FLOAT32))
    if pinned := _pinned(name, _INT8):
        return pinned
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    cached = try_to_load_from_cache(name, _INT8, revision=REVISIONS.get(name))
    if cached is None or isinstance(cached, str):  # else the cache knows that there is none
        with suppress(RemoteEntryNotFoundError):
            return _fetch(name, _INT8)
    return _fetch(name, _FLOAT32)


def _fetch(name: str, file: str) -> str:
    """From a folder or the local cache; the network is used for the first download only."""
    if Path(name).is_dir():
        return str(Path(name, file))
    if pinned := _pinned(name, file):
        return pinned
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    constants.HF_HUB_DISABLE_TELEMETRY = True
    revision = REVISIONS.get(name)
    cached = try_to_load_from_cache(name, file, revision=revision)
    return (
        cached if isinstance(cached, str) else str(hf_hub_download(name, file, revision=revision))
    )


def _pinned(name: str, file: str) -> str | None:
    """A pinned model's file in the hub's cache. The hub's own lookup is slow to import."""
    if name not in REVISIONS:
        return None
    folder = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    path = folder / "snapshots" / REVISIONS[name] / file
    return str(path) if path.is_file() else None
