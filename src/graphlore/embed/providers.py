"""Parses a model's name into its provider, and the tag that keeps its vectors apart."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from graphlore.embed.model import Model
from graphlore.errors import ModelUnavailable
from graphlore.settings import Settings

Provider = Literal["onnx", "sentence-transformers", "endpoint"]

_NAME = re.compile(r"(?:(onnx|endpoint):)?(.*?)(#\d+)?", re.DOTALL)
_ONNX_PUBLISHERS = ("Xenova/", "onnx-community/")
_MODEL_MARKS = ("modules.json", "config.json")


@dataclass(frozen=True)
class Source:
    name: str  # a folder's is absolute, so that it means the same to every process
    provider: Provider
    tag: str
    load: Callable[[], Model]


def source_of(name: str, settings: Settings) -> Source:
    """`[onnx:|endpoint:]MODEL[#N]`. N tells apart models that went by the same name."""
    parts = _NAME.fullmatch(name)
    assert parts
    prefix, model, edition = parts.groups("")
    if prefix == "endpoint":
        tag = _tag("endpoint", (settings.embedder_url or "").rstrip("/"), model + edition)
        return Source(name, "endpoint", tag, partial(_load_endpoint, model, settings))

    folder = folder_of(model)
    is_onnx = bool(prefix) or (_is_export(folder) if folder else model.startswith(_ONNX_PUBLISHERS))
    provider: Provider = "onnx" if is_onnx else "sentence-transformers"
    if folder is None:
        tag = _tag(model + edition) if is_onnx else _tag(provider, model + edition)
        return Source(name, provider, tag, partial(_load_local, provider, model))

    contents = _contents(folder)

    def load_folder() -> Model:
        loaded = _load_local(provider, str(folder))
        if _contents(folder) != contents:
            raise ModelUnavailable("its folder has changed; restart, or run `graphlore re-embed`")
        return loaded

    name = f"{'onnx:' if prefix else ''}{folder}{edition}"
    return Source(name, provider, _tag(provider, str(folder) + edition, *contents), load_folder)


def folder_of(model: str) -> Path | None:
    """The folder that a name stands for, if it is one or is written like one."""
    try:
        path = Path(model).expanduser()
        is_path = path.is_absolute() or model.startswith(".") or (model and path.is_dir())
        return path.resolve() if is_path else None
    except (OSError, RuntimeError, ValueError):
        return None


def require_folder(model: str) -> str:
    """Raise if the name is a path with no folder, which must not be looked up on the hub."""
    folder = folder_of(model)
    if folder and not folder.is_dir():
        raise ModelUnavailable(f"there is no folder {folder}")
    return str(folder or model)


def _is_export(folder: Path) -> bool:
    return any(folder.glob("onnx/*.onnx")) and not any(folder.glob("modules.json"))


def _contents(folder: Path) -> list[str]:
    """The size and date of each file. Hashing the weights would take seconds at every start."""
    try:
        files = [*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]
        stats = {file: file.stat() for file in files if file.is_file()}
    except OSError:
        return []
    return sorted(f"{file} {stat.st_size} {stat.st_mtime_ns}" for file, stat in stats.items())


def _tag(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:8]


def _load_local(provider: Provider, model: str) -> Model:
    place = require_folder(model)
    if provider == "onnx":
        from graphlore.embed.onnx import OnnxModel

        return OnnxModel(place)
    if (folder := folder_of(model)) and not any((folder / mark).exists() for mark in _MODEL_MARKS):
        raise ModelUnavailable(f"it holds no model: no onnx/*.onnx, {' or '.join(_MODEL_MARKS)}")
    from graphlore.embed.pytorch import SentenceModel

    return SentenceModel(place)


def _load_endpoint(model: str, settings: Settings) -> Model:
    from graphlore.embed.endpoint import EndpointModel

    return EndpointModel(model, settings)
