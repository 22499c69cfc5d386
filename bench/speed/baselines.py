"""The least that a hybrid search can do on each store. None of our code runs in `search`.

A baseline filters nothing, reads no log, and has its query's words made ready off the clock.
"""

import json
import re
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bench.speed.bare_model import BareModel
from bench.speed.corpus import chunks
from graphlore.store.neo4j.driver import open_driver
from graphlore.store.neo4j.schema import WORDS_INDEX, vector_index
from graphlore.text.names.entities import candidates, named
from graphlore.text.stopwords import STOP_WORDS
from graphlore.text.terms import query_terms

_MOST_TERMS = 64
_HITS = "RETURN collect(elementId(node)), collect(score)"
_KEYWORD = f"""
    CALL db.index.fulltext.queryNodes('{WORDS_INDEX}', $words, {{limit: 100}})
    YIELD node, score {_HITS}"""
_NEAREST = "CALL db.index.vector.queryNodes('{}', 100, $vector) YIELD node, score " + _HITS
_NEAREST_SINCE_2026 = (
    "CYPHER 25 MATCH (node:Passage) "
    "SEARCH node IN (VECTOR INDEX {} FOR $vector LIMIT 100) SCORE AS score " + _HITS
)
_MENTIONS = """
    UNWIND $entities AS id MATCH (e:Entity {scope: $scope, id: id})
    CALL (e) { MATCH (e)<-[:MENTIONS]-(node) RETURN node LIMIT 100 }
    RETURN collect(elementId(node))"""
_NEIGHBOURS = """
    UNWIND $ids AS id MATCH (hit)-[:NEXT*1..2]-(near) WHERE elementId(hit) = id
    RETURN collect(elementId(near))"""
_TEXTS = "UNWIND $ids AS id MATCH (hit) WHERE elementId(hit) = id RETURN collect(hit.text)"


def baseline_for(project, corpus, size):
    if project.store.name == "neo4j":
        return BareNeo4j(project)
    return BareSqlite(project.settings.home / "baseline.sqlite", corpus, size)


class BareNeo4j:
    """Three lanes in parallel, the neighbours of 30 hits, and ten texts, on the product's graph."""

    def __init__(self, project):
        self._driver = open_driver(project.settings)
        self._database, self._scope = project.settings.neo4j_database, project.store.scope
        is_new = project.store.connection.filters_inside_vector_index
        nearest = _NEAREST_SINCE_2026 if is_new else _NEAREST
        self._nearest = nearest.format(vector_index(project.embedder.tag))
        self._model, self._pool = BareModel(), ThreadPoolExecutor(2)

    def prepare(self, question):
        """The indexes hold the product's stems and keys, so the question is spelt its way."""
        text = question["query"]
        entities = [named(name).key for name in question.get("about", ())] + candidates(text)
        return text, f"terms:({' '.join(query_terms(text)[:_MOST_TERMS])})", entities[:2]

    def search(self, text, words, entities):
        lanes = [
            self._pool.submit(self._ids, _KEYWORD, words=words),
            self._pool.submit(self._ids, _MENTIONS, entities=entities, scope=self._scope),
        ]
        nearest = self._ids(self._nearest, vector=self._model.one(text).tolist())
        best = _fused([nearest, *(lane.result() for lane in lanes)], 30)
        neighbours = self._ids(_NEIGHBOURS, ids=best)
        return self._ids(_TEXTS, ids=_fused([best, neighbours], 10))

    def close(self):
        self._pool.shutdown()
        self._driver.close()

    def _ids(self, query, **values):
        with self._driver.session(database=self._database) as session:
            return session.run(query, values).single()[0]


class BareSqlite:
    """FTS5 and a float32 scan in parallel, then ten texts."""

    def __init__(self, path, corpus, size):
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.execute("PRAGMA mmap_size = 2000000000")
        self._index(corpus, size)
        self._matrix = np.empty((size, corpus.vectors([0]).shape[1]), np.float32)
        for chunk in chunks(0, size):
            self._matrix[chunk.start : chunk.stop] = corpus.vectors(chunk)
        self._model, self._pool = BareModel(), ThreadPoolExecutor(1)

    def prepare(self, question):
        words = dict.fromkeys(re.findall(r"[^\W_]+", question["query"].lower()))
        kept = [f'"{word}"' for word in words if word not in STOP_WORDS and len(word) > 1]
        return question["query"], " OR ".join(kept[:_MOST_TERMS]) or '""'

    def search(self, text, words):
        keyword = self._pool.submit(self._keyword, words)
        cosines = self._matrix @ self._model.one(text)
        nearest = np.argpartition(cosines, -100)[-100:]
        best = _fused([nearest[np.argsort(-cosines[nearest])].tolist(), keyword.result()], 10)
        texts = "SELECT text FROM texts WHERE rowid IN (SELECT value FROM json_each(?))"
        return self._db.execute(texts, (json.dumps(best),)).fetchall()

    def close(self):
        self._pool.shutdown()
        self._db.close()

    def _keyword(self, words):
        query = "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts) LIMIT 100"
        return [row for (row,) in self._db.execute(query, (words,))]

    def _index(self, corpus, size):
        with self._db as db:
            db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(text, tokenize=porter)")
            (held,) = db.execute("SELECT count(*) FROM texts").fetchone()
            rows = ((number, corpus.memory(number)["text"]) for number in range(held, size))
            db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", rows)
            db.execute("INSERT INTO texts (texts) VALUES ('optimize')")


def _fused(rankings, count):
    scores = Counter()
    for ranking in rankings:
        for rank, id in enumerate(ranking):
            scores[id] += 1 / (60 + rank)
    return [id for id, _ in scores.most_common(count)]
