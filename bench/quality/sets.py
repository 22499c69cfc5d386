"""The evaluation sets, as projects of memories with questions. Labels never reach the product."""

import gzip
import json
import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from bench.common import read_json_lines
from graphlore.features.history.commits import History
from graphlore.text.times.moments import parse_moment

LOCOMO_TYPES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


@dataclass(frozen=True)
class Question:
    arguments: dict  # of `recall`
    gold: frozenset  # refs, or in a set that ranks sessions, sessions
    type: str = "all"
    itself: str | None = None  # the ref of the memory that the question was made from
    answer: str = ""
    evidence: tuple = ()  # the texts of the turns that hold the answer


@dataclass(frozen=True)
class Corpus:
    name: str
    memories: list
    questions: list


@dataclass(frozen=True)
class EvaluationSet:
    name: str
    corpora: list = field(repr=False)
    unit: str = "ref"  # the field of a hit that is ranked
    all_among: int | None = None  # if a question counts only with all its evidence in so many hits

    @property
    def questions(self):
        return [question for corpus in self.corpora for question in corpus.questions]

    def before_the_questions(self):
        """A question made from a memory would find that memory, and rightly be sure of it."""

        def earlier(question):
            if question.itself is None:
                return question
            as_of = parse_moment(question.arguments["as_of"]) - timedelta(microseconds=1)
            return replace(question, arguments=question.arguments | {"as_of": as_of.isoformat()})

        corpora = [replace(c, questions=list(map(earlier, c.questions))) for c in self.corpora]
        return replace(self, corpora=corpora)

    def without_evidence(self):
        """The same set with its questions made unanswerable."""
        corpora = []
        for corpus in self.corpora:
            # In a conversation, the evidence of all its questions would be half of its turns.
            dense = len(corpus.questions) > len(corpus.memories) / 10
            asked = corpus.questions[::4] if dense else corpus.questions
            gone = {gold for question in asked for gold in question.gold}
            left = [memory for memory in corpus.memories if memory[self.unit] not in gone]
            corpora.append(Corpus(f"{corpus.name}-without", left, asked))
        return replace(self, name=f"{self.name}-without", corpora=corpora)


def commits(path):
    """From a folder with memories.jsonl and questions.jsonl, or from any git repository."""
    if (path / "questions.jsonl").exists():
        memories = read_json_lines(path / "memories.jsonl")
        asked = read_json_lines(path / "questions.jsonl")
    else:
        memories, asked = _commits_citing_commits(path)
    questions = [
        Question(
            {"query": q["text"], "about": q["about"], "as_of": q["at"]},
            frozenset(q["gold"]),
            itself=q["ref"],
        )
        for q in asked
    ]
    return EvaluationSet("commits", [Corpus("commits", memories, questions)])


def _commits_citing_commits(repository):
    a_hash = re.compile(r"\b[0-9a-f]{7,40}\b")
    memories, questions, earlier = [], [], {}
    for commit in History(repository):
        cited = {earlier[h[:7]] for h in a_hash.findall(commit.message) if h[:7] in earlier}
        memory = {
            "ref": commit.hash[:12],
            "at": datetime.fromtimestamp(commit.at, UTC).isoformat(),
            "text": a_hash.sub("", commit.message).strip() or "(a hash)",
            "about": commit.paths[:20],
        }
        memories.append(memory)
        earlier[memory["ref"][:7]] = memory["ref"]
        if cited:
            questions.append(memory | {"gold": sorted(cited)})
    return memories, questions


def multi_hop(path):
    questions = [
        Question({"query": q["text"]}, frozenset(q["gold"]), f"{len(q['gold'])} passages")
        for q in read_json_lines(path / "questions.jsonl")
    ]
    corpus = Corpus("multi-hop", read_json_lines(path / "memories.jsonl"), questions)
    return EvaluationSet("multi-hop", [corpus], all_among=8)


def locomo(path):
    corpora = []
    for sample in json.loads(path.read_text(encoding="utf-8")):
        conversation, turns = sample["conversation"], {}
        for session in [name for name, value in conversation.items() if isinstance(value, list)]:
            at = parse_moment(conversation[f"{session}_date_time"].replace(" on ", " ")).isoformat()
            for turn in conversation[session]:
                text = " ".join(filter(None, [turn["text"], turn.get("blip_caption")]))
                turns[turn["dia_id"]] = _turn(turn["dia_id"], text, turn["speaker"], session, at)
        questions = []
        for qa in sample["qa"]:
            named = re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))
            gold = sorted({ref for ref in named if ref in turns})
            if gold and qa["category"] in LOCOMO_TYPES:
                questions.append(
                    Question(
                        {"query": qa["question"]},
                        frozenset(gold),
                        LOCOMO_TYPES[qa["category"]],
                        answer=str(qa["answer"]),
                        evidence=tuple(turns[ref]["text"] for ref in gold),
                    )
                )
        corpora.append(Corpus(sample["sample_id"], list(turns.values()), questions))
    return EvaluationSet("locomo", corpora)


def longmemeval(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        samples = [
            sample for sample in json.load(file) if not sample["question_id"].endswith("_abs")
        ]
    aliases = {}  # the sessions' own ids tell which hold the answer
    corpora = []
    for sample in samples:
        memories, evidence = {}, []
        haystack = (sample[f"haystack_{part}"] for part in ("session_ids", "dates", "sessions"))
        for id, date, turns in zip(*haystack, strict=True):
            session, at = aliases.setdefault(id, f"s{len(aliases)}"), parse_moment(date).isoformat()
            for number, turn in enumerate(turns):
                if text := turn["content"].strip():
                    ref = f"{session}/{number}"
                    memories.setdefault(ref, _turn(ref, text, turn["role"], session, at))
                    evidence += [text] * bool(turn.get("has_answer"))
        question = Question(
            {"query": sample["question"], "now": parse_moment(sample["question_date"]).isoformat()},
            frozenset(aliases[id] for id in sample["answer_session_ids"]),
            sample["question_type"],
            answer=str(sample["answer"]),
            evidence=tuple(dict.fromkeys(evidence)),
        )
        corpora.append(Corpus(f"longmemeval-{len(corpora)}", list(memories.values()), [question]))
    return EvaluationSet("longmemeval", corpora, unit="session")


def pooled(evaluation):
    """All haystacks in one project. A session that several share is kept once."""
    memories = {m["ref"]: m for corpus in reversed(evaluation.corpora) for m in corpus.memories}
    name = f"{evaluation.name}-pooled"
    corpus = Corpus(name, list(memories.values()), evaluation.questions)
    return EvaluationSet(name, [corpus], evaluation.unit)


def _turn(ref, text, speaker, session, at):
    return {
        "ref": ref,
        "text": text,
        "kind": "turn",
        "speaker": speaker,
        "session": session,
        "at": at,
    }
