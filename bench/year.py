"""Does memory get better with use? A commit history, lived through with repeats and feedback.

python -m bench.year [--since 2025 --until 2026]
"""

import argparse
import random
import re
import tempfile
from collections import defaultdict
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from bench.common import DATA, print_table
from bench.quality import product, scoring, sets
from graphlore.features.learning import events, novelty, ranking
from graphlore.features.learning.marks import MemoryMarks
from graphlore.features.memory.recall import Recall
from graphlore.projection import decisions
from graphlore.projection.provenance import Provenance
from graphlore.recall import search
from graphlore.recall.reply import text_reply
from graphlore.remote.caller import Caller
from graphlore.runtime.call import Call
from graphlore.store.contract import View
from graphlore.text.sentences import sentences
from graphlore.text.times.moments import parse_moment, stamp
from graphlore.text.tokens import count_tokens
from graphlore.util.progress import silent

REPEATED, REWORDED, MISTAKEN = 0.15, 1 / 3, 0.1
JUDGED = 3  # of an answer's first hits, besides any right one among the ten
AGENT = "bench"

GATE = {"novelty": True, "rank_by": ()}
# Each variant's settings, and the variant that it is compared with.
VARIANTS = {
    "nothing": ({"novelty": False, "rank_by": ()}, None),
    "gate": (GATE, "nothing"),
    **{
        f"gate, {lesson}": (GATE | {"rank_by": (lesson,)}, "gate")
        for lesson in ("feedback", "outcomes", "repeats", "cues")
    },
}
CONSOLIDATED = {
    "gate, merges": ("merge", "gate"),
    "gate, merges, summaries": ("summary", "gate, merges"),
}


class Capture(NamedTuple):
    at: object
    ref: str
    body: dict


class Asking(NamedTuple):
    at: object
    question: sets.Question
    group: str


def cues_of(text):
    """The area that a commit's subject names stands in for its mission."""
    area = re.match(r"([\w /-]{1,30}): ", text)
    return {"mission": area[1]} if area else {}


def captures(memories, luck):
    for memory in memories:
        at, text = parse_moment(memory["at"]), memory["text"]
        body = {"text": text, "kind": "note", "about": memory["about"], "cues": cues_of(text)}
        yield Capture(at, memory["ref"], body | {"session": at.date().isoformat()})
        for _ in range(luck.randint(1, 3) if luck.random() < REPEATED else 0):
            said = reworded(text) if luck.random() < REWORDED else text
            yield Capture(at + days(luck), memory["ref"], body | {"text": said})


def reworded(text):
    *kept, last = sentences(text)
    return (
        text[: text.rindex(last)].strip() if len(kept) > 2 and last in text else f"Earlier: {text}"
    )


def askings(questions, luck):
    for question in questions:
        at = parse_moment(question.arguments["as_of"])
        yield Asking(at, question, "new")
        yield Asking(at + days(luck), question, "again")


def days(luck):
    return timedelta(days=luck.uniform(1, 30))


class Life:
    def __init__(self, memory):
        self.memory = memory
        self.project = memory._workspace.project()
        self.refs = {}  # the commits that each memory stands for
        self.scores = defaultdict(list)

    def capture(self, batch):
        """As `remember` does, but with one fsync for many."""
        annotators = [partial(novelty.twin_link, self.project)]

        def record(log, each):
            draft, then = decisions.Draft(each.body), Provenance(at=each.at)
            self.refs[decisions.record(log, AGENT, draft, then, annotators).id] = {each.ref}

        while batch:  # a twin must be on disk before its repeat is judged
            refs = set()
            count = next((n for n, c in enumerate(batch) if c.ref in refs or refs.add(c.ref)), None)
            now, batch = batch[:count], batch[count:] if count else []
            self.project.journal.write(lambda log, now=now: [record(log, each) for each in now])

    def ask(self, asking, variants):
        """The lanes run once; each variant then ranks, reads and trims by itself."""
        given, found, answers = asking.question.arguments, [], {}
        view, retrieve = View(asking.at, asking.at, agent=AGENT), search.retrieve

        def retrieve_once(*arguments):
            found[:] = found or [retrieve(*arguments)]
            return found[0]

        arguments = Recall(query=given["query"], cues=cues_of(given["query"]))
        for name, settings in variants.items():
            call = Call(self.memory._workspace, None, Caller(AGENT), silent)
            call.extensions.append(ranking.EXTENSION)
            ranking.note_cues(call, lambda _: None, arguments)
            self.project.settings = self.project.settings.model_copy(update=settings)
            with patch.object(search, "retrieve", retrieve_once):
                answer = search.search(
                    self.project, given["query"], given["about"], view, 15, silent, call.rankers
                )
            assert not answer.degraded, answer.degraded
            others = (
                h for h in answer.hits if asking.question.itself not in self.refs[h.memory.id]
            )
            answers[name] = hits = call.flagged(list(islice(others, 10)))
            text, _ = text_reply(replace(answer, hits=hits), None, False, ())
            gold = asking.question.gold
            share = len(gold & set().union(*(self.refs[h.memory.id] for h in hits))) / len(gold)
            self.scores[name, asking.group].append((share, count_tokens(text)))
        return answers

    def judge(self, asking, hits, luck):
        then = Provenance(at=asking.at + timedelta(minutes=1))
        right = {h.memory.id: bool(self.refs[h.memory.id] & asking.question.gold) for h in hits}
        first = list(right)[:JUDGED]

        def record(log):
            for id in [id for id in right if right[id] or id in first]:
                verdict = "helpful" if right[id] else "irrelevant"
                if luck.random() < MISTAKEN:
                    verdict = "wrong" if right[id] else "helpful"
                events.FeedbackGiven(part_of=id, verdict=verdict).write(log, AGENT, provenance=then)
            passed = any(right.values()) != (luck.random() < MISTAKEN)
            outcome = {"memories": first, "passed": passed, "recorded_at": stamp(then.at)}
            log.append(events.Credited.TYPE, AGENT, outcome, {})

        self.project.journal.write(record)

    def consolidate(self, sort):
        """The reviewer accepts everything."""
        proposals = self.memory.consolidate(only=sort, limit=10_000)["proposals"]
        sources = {proposal["id"]: proposal["sources"] for proposal in proposals}
        waiting = iter(sources)
        while batch := list(islice(waiting, 200)):
            promoted = self.memory.finding_review(accept=batch, promote=True)["promoted"]
            for finding, id in promoted.items():
                self.refs[id] = set().union(*(self.refs[source] for source in sources[finding]))
        self.project.catch_up()
        return len(proposals)

    def check_replay(self, now):
        def saliences():
            return MemoryMarks(self.project, self.refs, now).saliences(list(self.refs))

        before = saliences()
        self.project.journal.reindex()
        assert saliences() == before, "salience differs once the log is replayed"
        moved = sum(salience != 1 for salience in before.values())
        print(f"\nA replay gives the same salience to {len(before)} memories; {moved} are not 1.")


def live(life, memories, questions, seed):
    luck = random.Random(seed)
    asked = sorted(askings(questions, luck), key=lambda asking: asking.at)
    history = sorted(captures(memories, luck), key=lambda capture: capture.at)
    print(f"{len(memories)} commits, {len(history) - len(memories)} repeats", flush=True)
    life.capture(history)  # `as_of` hides each until its time
    life.project.catch_up()
    for asking in asked:
        answers = life.ask(asking, {name: settings for name, (settings, _) in VARIANTS.items()})
        life.judge(asking, answers["gate, feedback"], luck)
    report(life.scores, VARIANTS)
    for name, (sort, _) in CONSOLIDATED.items():
        print(f"\n{life.consolidate(sort)} proposals of the sort {sort}", flush=True)
        for asking in asked:
            life.ask(asking, {name: GATE})
        report(life.scores, {name: CONSOLIDATED[name]})
    life.check_replay(asked[-1].at)


def report(scores, variants):
    for group, title in (("new", "New questions"), ("again", "Asked again within 30 days")):
        rows = []
        for name, (_, base) in variants.items():
            shares, tokens = np.array(scores[name, group]).T
            gain = scoring.difference(shares, np.array(scores[base, group]).T[0]) if base else ""
            rows.append([name, shares.mean(), base or "", gain, round(tokens.mean())])
        header = ["With", "recall@10", "Against", "Gain (95% interval)", "Tokens an answer"]
        print_table(f"{title} ({len(shares)})", header, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=Path, default=DATA / "commits")
    parser.add_argument("--since", default="0", help="Such as 2025; by default the whole history")
    parser.add_argument("--until", default="9")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    (corpus,) = sets.commits(options.commits).corpora
    memories = [m for m in corpus.memories if options.since <= m["at"] < options.until]
    refs = {memory["ref"] for memory in memories}
    questions = [q for q in corpus.questions if q.gold | {q.itself} <= refs]
    with (
        tempfile.TemporaryDirectory(prefix="graphlore-bench-") as home,
        product.opened("year", Path(home), receipts=False) as memory,
    ):
        memory._workspace.project().writes_wait = False
        live(Life(memory), memories, questions, options.seed)


if __name__ == "__main__":
    main()
