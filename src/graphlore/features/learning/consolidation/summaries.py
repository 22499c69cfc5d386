"""Summaries of finished sessions, made of quotations that each cite their memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from graphlore.features.learning.proposals import Proposal
from graphlore.index.memory import Memory, is_turn
from graphlore.text.sentences import sentences
from graphlore.text.tokens import clip

_LEAST_MEMORIES = 4
_MOST_POINTS = 8
_LINE_TOKENS = 50
_GOAL_WORDS = 3
_FIRST_KINDS = ("decision", "fix", "gotcha")


def summaries(memories: Sequence[Memory], quiet_since: datetime) -> Iterator[Proposal]:
    """`memories` are in the order of the log."""
    sessions: defaultdict[str, list[Memory]] = defaultdict(list)
    for memory in memories:
        if "session" in memory.body:
            sessions[memory.body["session"]].append(memory)
    for said in reversed(sessions.values()):
        ended = max(memory.at for memory in said)
        if len(said) >= _LEAST_MEMORIES and ended <= quiet_since and (points := _points(said)):
            lines = [f"- {label}: {_opening(m.text)} [{m.id}]" for label, m in points]
            text = "\n".join([f"Session of {ended.date().isoformat()}:", *lines])
            yield Proposal("summary", text, [m.id for _, m in points], "summary", at=ended)


def _points(said: list[Memory]) -> list[tuple[str, Memory]]:
    turns = [m for m in said if is_turn(m.kind, m.body.get("session"), m.body.get("speaker"))]
    talked = {turn.id for turn in turns}
    notes = [memory for memory in said if memory.id not in talked]
    notes = sorted(notes, key=lambda note: note.kind not in _FIRST_KINDS)[:_MOST_POINTS]
    substantial = [turn for turn in turns if len(turn.text.split()) >= _GOAL_WORDS]
    return [
        *(("Began", turn) for turn in substantial[:1]),
        *((note.kind.capitalize(), note) for note in sorted(notes, key=lambda n: n.event.seq)),
        *(("Ended", turn) for turn in substantial[1:][-1:]),
    ]


def _opening(text: str) -> str:
    return clip(" ".join(" ".join(sentences(text[:2000])[:2]).split()), _LINE_TOKENS)
