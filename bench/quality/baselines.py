"""BM25 alone and vectors alone, with no ranking code of ours."""

import re
import sqlite3
from functools import cache

import numpy as np

from bench.common import VECTORS
from bench.quality.scoring import hits_wanted, ranking
from graphlore.embed.embedder import Embedder
from graphlore.settings import DEFAULT_EMBEDDER
from graphlore.text.passages import passages
from graphlore.text.stopwords import STOP_WORDS
from graphlore.text.times.moments import parse_moment


@cache
def embedder():
    return Embedder(DEFAULT_EMBEDDER, VECTORS, wait_seconds=600)


class Bm25:
    """SQLite's FTS5 with its Porter stemmer, over the question's words but for stop words."""

    def __init__(self, texts):
        self._size = len(texts)
        self._db = sqlite3.connect(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize=porter)")
        self._db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))

    def scores(self, query):
        words = " OR ".join(
            f'"{word}"' for word in set(re.findall(r"\w+", query.lower())) - STOP_WORDS
        )
        found = np.zeros(self._size)
        query = "SELECT rowid, -bm25(texts) FROM texts WHERE texts MATCH ?"
        for row, score in self._db.execute(query, (words or '""',)):
            found[row] = score
        return found


class Vectors:
    """The default model. A text longer than the model reads is scored by its best part."""

    def __init__(self, texts):
        parts = [passages(text) for text in texts]
        self._starts = np.cumsum([0, *map(len, parts[:-1])])
        self._matrix = np.array(embedder().passages([part for text in parts for part in text]))

    def scores(self, query):
        return np.maximum.reduceat(self._matrix @ embedder().question(query), self._starts)


def baseline_rankings(evaluation, method):
    rankings = []
    for corpus in evaluation.corpora:
        documents = _documents(evaluation, corpus, method)
        index = method([_as_indexed(evaluation, document) for document in documents])
        times = np.array([parse_moment(d["at"]).timestamp() if "at" in d else 0 for d in documents])
        for question in corpus.questions:
            found = index.scores(question.arguments["query"])
            if as_of := question.arguments.get("as_of"):
                found[times > parse_moment(as_of).timestamp()] = -np.inf
            best = np.argsort(-found, kind="stable")[: hits_wanted(evaluation)]
            rankings.append(ranking(evaluation, question, [documents[i] for i in best]))
    return rankings


def _as_indexed(evaluation, document):
    """Where turns are ranked, questions name their speakers, so a fair baseline indexes those."""
    is_named = "speaker" in document and evaluation.unit == "ref"
    return f"{document['speaker']}: {document['text']}" if is_named else document["text"]


def _documents(evaluation, corpus, method):
    """Where sessions are ranked, each method gets the unit on which it does best."""
    if evaluation.unit != "session":
        return corpus.memories
    if method is Vectors:
        return [memory for memory in corpus.memories if memory["speaker"] == "user"]
    sessions = {}
    for memory in corpus.memories:
        sessions.setdefault(memory["session"], []).append(memory)
    return [turns[0] | {"text": "\n".join(t["text"] for t in turns)} for turns in sessions.values()]
