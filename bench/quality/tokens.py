"""Tokens spent for the evidence delivered: our default reply against chunk RAG."""

import re
from functools import cache

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from bench.quality.baselines import Bm25, embedder
from graphlore.text.passages import passages
from graphlore.text.terms import STOP_TERMS, terms

CHUNK_TOKENS = 512
MOST_CHUNKS = 30


class Counter:
    def __init__(self, name):
        self._tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))

    def __call__(self, text):
        return len(self._tokenizer.encode(text, add_special_tokens=False))


@cache
def answering_text(question, answer, turn):
    """The turn's sentence with most words of the labelled answer; of equals, the most alike."""
    sentences = [s for s in re.split(r"(?<=[.!?])\s+|\s*\n\s*", turn) if re.search(r"\w", s)] or [
        turn
    ]
    wanted = set(terms(answer)) - STOP_TERMS
    *vectors, meaning = embedder().passages([*sentences, f"{question} {answer}"])
    fit = [
        (len(wanted & set(terms(s))), v @ meaning) for s, v in zip(sentences, vectors, strict=True)
    ]
    return sentences[fit.index(max(fit))]


def evidence_in(reply, question):
    """The share of the evidence whose answering text the reply holds, word for word."""
    texts = [
        answering_text(question.arguments["query"], question.answer, t) for t in question.evidence
    ]
    reply = " ".join(reply.split())
    return np.mean([" ".join(text.split()) in reply for text in texts])


def our_cost(questions, replies, count):
    """Mean evidence and tokens."""
    pairs = [(q, reply) for q, reply in zip(questions, replies, strict=True) if q.evidence]
    return np.mean([(evidence_in(reply, q), count(reply)) for q, reply in pairs], axis=0)


def chunk_rag_curve(evaluation, count):
    """Mean evidence and tokens with 0, 1, 2… chunks, ranked by BM25 and vectors together."""
    points = []
    for corpus in evaluation.corpora:
        texts, sizes, parts = zip(*_chunks(corpus.memories, count), strict=True)
        words = Bm25(texts)
        # The model reads 256 tokens, so a chunk is scored by its best part and not by its start.
        vectors = np.array(embedder().passages([part for chunk in parts for part in chunk]))
        starts = np.cumsum([0, *map(len, parts[:-1])])
        for question in (q for q in corpus.questions if q.evidence):
            query = question.arguments["query"]
            cosines = np.maximum.reduceat(vectors @ embedder().question(query), starts)
            best = np.argsort(-(_scaled(words.scores(query)) + 0.7 * _scaled(cosines)))
            points.append(
                [
                    (
                        evidence_in("\n".join(texts[i] for i in best[:k]), question),
                        sum(sizes[i] for i in best[:k]),
                    )
                    for k in range(MOST_CHUNKS + 1)
                ]
            )
    return np.mean(points, axis=0)


def _chunks(memories, count):
    """Each chunk's text, its tokens and its parts. A chunk stays within a dated session."""
    lines, parts, size, session = [], [], 0, None
    for memory in memories:
        for part in passages(memory["text"]):
            line = f"{memory['speaker']}: {part}"
            tokens = count(line) + 1
            if lines and (memory["session"] != session or size + tokens > CHUNK_TOKENS):
                yield "\n".join(lines), size, parts
                lines = []
            if not lines:
                lines, parts, session = [memory["at"][:10]], [], memory["session"]
                size = count(lines[0])
            lines.append(line)
            parts.append(part)
            size += tokens
    yield "\n".join(lines), size, parts


def _scaled(scores):
    return (scores - scores.min()) / (np.ptp(scores) or 1)
