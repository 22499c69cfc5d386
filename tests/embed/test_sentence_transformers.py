import os
import subprocess
import sys

import pytest

import graphlore
from graphlore.embed.models import Models
from graphlore.errors import ModelUnavailable
from graphlore.settings import DEFAULT_EMBEDDER, load_settings
from tests.embed.facts import FACTS, answers, teach

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("pytorch")]

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
LARGE = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


def embedder(name):
    return Models(load_settings(embedder=str(name))).configured


def saved(folder, **options):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(SMALL, **options).save(str(folder))
    return folder


def test_from_768_dimensions_to_384_to_a_multilingual_384(store):
    with graphlore.open(embedder=LARGE) as memory:
        teach(memory)
        assert answers(memory.recall) == []
        for name in (DEFAULT_EMBEDDER, MULTILINGUAL):
            assert memory.re_embed(name, drop_old=True)["embedded"] == len(FACTS)
            assert answers(memory.recall) == []

        memory.remember("数据库连接池已满")
        for question, text in {
            "Wo schläft die Katze?": FACTS["kitten napping"],
            "Как клиенты оплачивают счета?": FACTS["payment charges"],
            "database connections exhausted": "数据库连接池已满",
        }.items():
            assert memory.recall(question)["hits"][0]["text"] == text


def test_a_folders_prompts_are_used(tmp_path):
    prompted = embedder(saved(tmp_path / "m", prompts={"query": "ask: ", "document": "text: "}))
    plain = embedder(SMALL)
    assert prompted.question("cats") == pytest.approx(plain.question("ask: cats"), abs=1e-5)
    assert prompted.passages(["cats"])[0] == pytest.approx(plain.question("text: cats"), abs=1e-5)


def test_a_models_own_code_is_not_run(tmp_path):
    folder = saved(tmp_path / "m")
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Module: ...")
    (folder / "modules.json").write_text('[{"idx":0,"name":"0","path":"","type":"custom.Module"}]')
    with pytest.raises(ModelUnavailable):
        embedder(folder).question("cats")
    assert not (tmp_path / "ran").exists()


def test_cached_models_load_without_the_network():
    models = Models(load_settings(embedder=SMALL, reranker=RERANKER))
    models.configured.warm_up().result()
    models.reranker.warm_up().result()
    script = """
import sys, graphlore
calls = []
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        calls.append(arguments)
        raise OSError("no network")
sys.addaudithook(watch)
report = graphlore.open().doctor()
assert report["ok"] and not calls, (report, calls)
"""
    settings = {"GRAPHLORE_EMBEDDER": SMALL, "GRAPHLORE_RERANKER": RERANKER}
    ran = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | settings, capture_output=True
    )
    assert (ran.returncode, ran.stdout) == (0, b""), ran.stderr


def test_the_reranker_gives_logits():
    reranker = Models(load_settings(reranker=RERANKER)).reranker
    cat, *others = reranker.scores("Where does the cat sleep?", list(FACTS.values()))
    assert cat > 1
    assert max(others) < -1
    assert reranker.scores("anything", []) == []


def test_the_reranker_sets_the_answer_further_above_a_look_alike():
    answer = "Berlin has a population of 3.5 million inhabitants."

    def lead(memory):
        reply = memory.recall("How many people live in Berlin?")
        first, second = reply["hits"]
        assert (first["text"], reply["degraded"]) == (answer, [])
        return first["score"] - second["score"]

    with graphlore.open() as plain, graphlore.open(reranker=RERANKER) as reranking:
        plain.remember(answer)
        plain.remember("Many people like live music in Berlin.")
        assert lead(reranking) > 1.1 * lead(plain)
