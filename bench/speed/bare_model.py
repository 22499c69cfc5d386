"""The default model on ONNX Runtime, with none of the product's code."""

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tokenizers import Tokenizer

_NAME = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


class BareModel:
    def __init__(self, threads=1):
        self._tokenizer = Tokenizer.from_file(_file("tokenizer.json"))
        self._tokenizer.enable_truncation(256)
        self._tokenizer.enable_padding()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(
            _file("onnx/model_quantized.onnx"), options, providers=["CPUExecutionProvider"]
        )

    def one(self, text):
        return self._run([self._tokenizer.encode(text)])[0]

    def batch(self, texts):
        return self._run(self._tokenizer.encode_batch(texts))

    def _run(self, encodings):
        ids = np.array([encoding.ids for encoding in encodings])
        mask = np.array([encoding.attention_mask for encoding in encodings])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, inputs)[0]
        sums = (mask[:, None].astype(np.float32) @ tokens)[:, 0]
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def _file(name):
    cached = try_to_load_from_cache(_NAME, name, revision=_REVISION)
    return cached if isinstance(cached, str) else hf_hub_download(_NAME, name, revision=_REVISION)
