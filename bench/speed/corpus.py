"""As many memories as are wanted: real ones first, then repeats of them with mixed vectors.

The first run embeds 100,000 texts, which takes up to half an hour on two cores. BENCH_EMBEDDED=N
embeds only the first N. Every other text that is not in the cache then gets a mixed vector.
"""

import hashlib
import os
import random
from collections import defaultdict
from contextlib import closing
from functools import cache, cached_property
from itertools import zip_longest

import numpy as np

from bench.common import CACHE, DATA, VECTORS, read_json_lines, write_json_lines
from bench.quality import sets
from bench.quality.options import FILES
from graphlore.embed.cache import VectorCache
from graphlore.embed.embedder import Embedder
from graphlore.settings import DEFAULT_EMBEDDER
from graphlore.text.passages import PASSAGE_CHARS, passages

EMBEDDED = int(os.environ.get("BENCH_EMBEDDED", "100000"))
CHUNK = 20_000  # of vectors held at once
_COMMITS_TOGETHER = 20
_TURNS_AN_EPISODE, _EVIDENCE = 25, 3  # about as in the recorded sessions
_OTHERS_SHARE = 0.75  # in a mixed vector


@cache
def embedder():
    return Embedder(DEFAULT_EMBEDDER, VECTORS, wait_seconds=600)


class Corpus:
    """Memory number n is always the same, and has n as its `ref`."""

    folder, embedded = CACHE / f"speed-{EMBEDDED}", EMBEDDED
    set_names = ("commits", "locomo", "longmemeval")

    def __init__(self):
        if not (self.folder / "questions.jsonl").exists():
            _prepare(self.folder, self.set_names, self.embedded)
        self.questions = read_json_lines(self.folder / "questions.jsonl")
        self._vectors = np.load(self.folder / "vectors.npy", mmap_mode="r")
        self.real = len(self._vectors)

    @cached_property
    def _memories(self):
        return read_json_lines(self.folder / "memories.jsonl")

    def memory(self, number):
        lap, original = divmod(number, self.real)
        memory = self._memories[original] | {"ref": str(number)}
        if lap:
            memory["text"] = f"{memory['text'][: PASSAGE_CHARS - 12].rstrip()} {_word(number)}"
            if "session" in memory:
                memory["session"] += f"-{lap}"
        return memory

    def vectors(self, numbers):
        """A repeat's vector lies between its original's and that of some other text."""
        laps, originals = np.divmod(np.asarray(numbers), self.real)
        others = (originals * 7919 + laps * 104_729) % self.real
        weights = np.where(laps, _OTHERS_SHARE, 0).astype(np.float32)[:, None]
        return _unit(self._vectors[originals] + weights * self._vectors[others])

    def notes(self, count):
        """Arguments for `remember` that no project holds yet, so that the product embeds them."""
        commits = [memory for memory in self._memories if memory.get("about")]
        return [
            {"text": f"{c['text'][:900]} {_word(random.random())}", "about": c["about"]}
            for c in random.Random(0).choices(commits, k=count)
        ]

    def origin(self, size):
        texts = "real texts" if size <= self.real else f"past {self.real:,}, texts repeat"
        if size <= min(self.embedded, self.real):
            return f"{texts} and vectors"
        return f"{texts}; past {min(self.embedded, self.real):,}, vectors may be mixed"


class SmallCorpus(Corpus):
    """For runs of a few minutes: its first use embeds a few thousand passages at most."""

    folder, set_names, embedded = CACHE / "speed-small", ("commits", "locomo"), 5000


def chunks(start, stop, size=CHUNK):
    return (range(first, min(first + size, stop)) for first in range(start, stop, size))


def _word(seed):
    """Letters alone, or it would be taken for a commit's hash."""
    return "".join(chr(97 + byte % 26) for byte in hashlib.sha256(str(seed).encode()).digest()[:8])


def _prepare(folder, set_names, embedded):
    readers = {
        "commits": sets.commits,
        "locomo": sets.locomo,
        "longmemeval": lambda path: sets.pooled(sets.longmemeval(path)),
    }
    evaluations = [readers[name](DATA / FILES[name]) for name in set_names]
    memories = _distinct_passages(evaluations)
    vectors = _vectors_of(list(memories), embedded)
    kept = list(_with_episodes(memories.values(), vectors))
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "vectors.npy", np.array([vectors[memory["text"]] for memory in kept]))
    write_json_lines(folder / "memories.jsonl", kept)
    write_json_lines(folder / "questions.jsonl", _mixed_questions(evaluations))


def _distinct_passages(evaluations):
    """By text. Whole sessions are shuffled, so that every size holds the same mixture."""
    groups = defaultdict(list)
    for corpus in (corpus for evaluation in evaluations for corpus in evaluation.corpora):
        for number, memory in enumerate(corpus.memories):
            group = f"{corpus.name}-{memory.get('session', number // _COMMITS_TOGETHER)}"
            named = memory | {"session": group} if "session" in memory else memory
            groups[group] += [named | {"text": text} for text in passages(memory["text"])]
    memories = {}
    for group in _shuffled(groups.values()):
        for memory in group:
            memories.setdefault(memory["text"], memory)
    return memories


def _vectors_of(texts, embedded):
    """Real ones for the first `embedded` texts and those in the cache. The rest mix two of them."""
    with closing(VectorCache(VECTORS / f"{embedder().tag}.sqlite")) as cached:
        vectors = cached.get(texts)
    first = texts[:embedded]
    missing = [text for text in first if text not in vectors]
    for chunk in chunks(0, len(missing), 1000):
        print(f"Embedding, for the first run only: {chunk.start:,} of {len(missing):,}", flush=True)
        some = missing[chunk.start : chunk.stop]
        vectors |= zip(some, embedder().passages(some), strict=True)
    chance = random.Random(0)
    for text in texts:
        if text not in vectors:
            one, other = chance.choices(first, k=2)
            vectors[text] = _unit(vectors[one] + _OTHERS_SHARE * vectors[other])
    return vectors


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _with_episodes(memories, vectors):
    """Follow each run of an agent's turns with an episode, and add its card's vector to `vectors`.

    Its card joins the first turn and the last, whose vectors are mixed. Others are its evidence.
    """
    run = []
    for memory in memories:
        yield memory
        if memory.get("speaker") in ("user", "assistant"):
            run.append(memory["text"])
        if len(run) == _TURNS_AN_EPISODE:
            asked, result = (" ".join(text.split())[:300] for text in (run[0], run[-1]))
            card = f"Asked: {asked}\nResult: {result}"
            vectors[card] = _unit(vectors[run[0]] + vectors[run[-1]])
            evidence = [text for text in run[1:-1] if passages(text.strip()) == [text]]
            episode = {"kind": "episode", "text": card, "evidence": evidence[:_EVIDENCE]}
            yield episode | {"session": memory["session"], "at": memory["at"]}
            run = []


def _mixed_questions(evaluations):
    """One from each set in turn, for as long as it has any."""
    in_turn = zip_longest(*(_shuffled(evaluation.questions) for evaluation in evaluations))
    return [
        {name: value for name, value in question.arguments.items() if name in ("query", "about")}
        for turn in in_turn
        for question in filter(None, turn)
    ]


def _shuffled(items):
    return random.Random(0).sample(list(items), len(items))
