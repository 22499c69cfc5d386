import os
import shutil
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants, hf_hub_download

import graphlore
from graphlore.embed.onnx import REVISIONS
from graphlore.embed.providers import source_of
from graphlore.settings import DEFAULT_EMBEDDER, load_settings
from tests.embed.facts import answers, teach


def source(name, **settings):
    return source_of(str(name), load_settings(**settings))


def test_the_default_model_keeps_its_tag():
    assert source(DEFAULT_EMBEDDER).tag == "6f1b7d47"


def test_the_default_model_is_loaded_at_its_pinned_commit_wherever_main_is(tmp_path, monkeypatch):
    expected = source(DEFAULT_EMBEDDER).load().embed_question("jobs")
    revision = REVISIONS[DEFAULT_EMBEDDER]
    pinned = Path(hf_hub_download(DEFAULT_EMBEDDER, "tokenizer.json", revision=revision)).parent
    cached = tmp_path / pinned.parents[1].name
    shutil.copytree(pinned, cached / "snapshots" / revision)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(later := "0" * 40)
    (cached / "snapshots" / later).mkdir()
    (cached / "snapshots" / later / "tokenizer.json").write_text("another")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert (source(DEFAULT_EMBEDDER).load().embed_question("jobs") == expected).all()


def test_each_provider_and_address_has_its_own_tag():
    sources = [
        source("acme/model"),
        source("onnx:acme/model"),
        source("onnx:acme/model#2"),
        source("endpoint:acme/model", embedder_url="http://127.0.0.1/a"),
        source("endpoint:acme/model", embedder_url="http://127.0.0.1/b"),
    ]
    assert [s.provider for s in sources[:4]] == [
        "sentence-transformers",
        "onnx",
        "onnx",
        "endpoint",
    ]
    assert len({s.tag for s in sources}) == len(sources)


def test_a_folder_has_one_tag_until_its_weights_change(tmp_path, monkeypatch):
    weights = tmp_path / "tuned" / "model.safetensors"
    weights.parent.mkdir()
    weights.write_bytes(b"before")
    os.utime(weights, (1, 1))
    monkeypatch.chdir(tmp_path)
    before = source(weights.parent)
    assert (source("./tuned").name, source("tuned").tag) == (before.name, before.tag)
    weights.write_bytes(b"after!")
    assert source("tuned").tag != before.tag


def test_an_onnx_export_runs_from_a_folder(tmp_path):
    (tmp_path / "export/onnx").mkdir(parents=True)
    shutil.copy(hf_hub_download(DEFAULT_EMBEDDER, "tokenizer.json"), tmp_path / "export")
    weights = hf_hub_download(DEFAULT_EMBEDDER, "onnx/model_quantized.onnx")
    shutil.copy(weights, tmp_path / "export/onnx/model.onnx")
    with graphlore.open(embedder=str(tmp_path / "export")) as memory:
        teach(memory)
        assert answers(memory.recall) == []


@pytest.mark.parametrize(("setting", "check"), [("embedder", "model"), ("reranker", "reranker")])
def test_without_the_extra_the_doctor_says_what_to_install(monkeypatch, setting, check):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with graphlore.open(**{setting: "acme/model"}) as memory:
        teach(memory)
        assert memory.recall("sofa")["hits"]
        (failed,) = [found for found in memory.doctor()["checks"] if not found["ok"]]
    assert failed["name"] == check
    assert "pip install 'graphlore[models]'" in failed["detail"]
