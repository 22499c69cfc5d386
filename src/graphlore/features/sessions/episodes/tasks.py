"""Splits a session into tasks. "Yes", "commit" and "fix the lint" continue the one before."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from graphlore.features.sessions.episodes.steps import Step
from graphlore.text.terms import STOP_TERMS, terms

PLAN = "Implement the following plan:"  # the agent wrote it, and the user sent it by approving it
NARRATION_CHARS = 400  # a longer remark tends to explain something

_SUMMARY = "This session is being continued"
_BREAK = timedelta(hours=3)
_READ_CHARS = 4000
_MANY_EXCHANGES = 8  # one card cannot tell of many more
_FEWEST_TERMS = 4  # with fewer words of its own, a prompt leans on what came before
_SHARED_WHILE_OPEN, _SHARED_WHEN_DONE = 0.34, 0.6  # of a prompt's words, to be on the same topic

# Words that steer any task, and name no topic.
_ROUTINE = frozenset(
    terms(
        "yes yep yeah ok okay sure please thanks good great fine go ahead proceed continue approve "
        "let lets now first next again also still just think need want make sure look check try "
        "commit push pull merge rebase branch main master pr draft open create raise review "
        "comment address conflict lint format build test ci run fix fail error change add update"
    )
)
_CHANGES_SUBJECT = re.compile(
    r"(?i)\W*(?:(?:ok|okay|now|great|thanks|cool)\W+){0,3}(?:next (?:one|up|task|issue|bug)"
    r"|(?:new|another|different|separate) (?:task|topic|issue|bug|feature|thing)|unrelated"
    r"|moving on|let'?s move on|switching)\b"
)
_REPLIES = re.compile(
    r"(?i)\W*(?:y(?:es|ep|eah|up)|no|nope|sure|agreed?|approved?|but|and|also|hmm+|wait|actually"
    r"|still|that|it|why|what about|instead|do not|don'?t|commit|push|option|1)\b"
)
_CONSENT = re.compile(r"(?i)\b(?:go ahead|go for it|proceed|do (?:it|that|this|both))\b")


class Turn(NamedTuple):
    id: str
    at: datetime
    speaker: str
    text: str
    files: tuple[str, ...] = ()  # that an imported turn reports on
    is_searchable: bool = True

    @property
    def is_prompt(self) -> bool:
        return self.speaker in ("user", "pasted") or self.text.startswith(PLAN)

    @property
    def is_by_the_agent(self) -> bool:
        return self.speaker == "assistant" and not self.text.startswith((PLAN, _SUMMARY))


@dataclass
class Exchange:
    """A prompt, and all that happened until the next."""

    prompts: list[Turn] = field(default_factory=list)  # what was typed, and what was pasted
    steps: list[Step] = field(default_factory=list)
    remarks: list[Turn] = field(default_factory=list)  # all that the agent said

    @property
    def answer(self) -> Turn | None:
        """The agent's last words, unless it went on working after them."""
        last = self.remarks[-1] if self.remarks else None
        is_final = last and last.is_searchable and not (self.steps and self.steps[-1].at > last.at)
        return last if is_final else None

    @property
    def request(self) -> str:
        """A prompt that was interrupted and sent again, perhaps longer, counts once."""
        texts = [prompt.text for prompt in self.prompts]
        steps = zip(texts, [*texts[1:], ""], strict=True)
        return "\n".join(text for text, following in steps if not following.startswith(text[:60]))

    @property
    def is_a_reply(self) -> bool:
        return bool(_REPLIES.match(self.request) or _CONSENT.search(self.request[:80]))

    @cached_property
    def files(self) -> list[str]:
        """Each edit's file. Without steps, as in an old import, those that the turns name."""
        sources: Iterable[Step | Turn] = self.steps or self.remarks
        return [file for source in sources for file in source.files]

    @cached_property
    def topic(self) -> set[str]:
        return topic_of(self.request)

    @cached_property
    def words(self) -> set[str]:
        answer = self.answer.text if self.answer else ""
        return self.topic | topic_of(answer) | topic_of(" ".join(self.files))

    @property
    def end(self) -> datetime:
        return max(each[-1].at for each in (self.prompts, self.steps, self.remarks) if each)


@dataclass
class Task:
    exchanges: list[Exchange] = field(default_factory=list)
    words: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)
    is_committed: bool = False  # nothing was edited since its last commit

    def add(self, exchange: Exchange) -> None:
        self.exchanges.append(exchange)
        self.words |= exchange.words
        self.files.update(exchange.files)
        for step in exchange.steps:
            self.is_committed = bool(step.commit) or (self.is_committed and not step.files)

    @property
    def start(self) -> datetime:
        return self.exchanges[0].prompts[0].at

    @property
    def end(self) -> datetime:
        return self.exchanges[-1].end

    @property
    def steps(self) -> list[Step]:
        return [step for exchange in self.exchanges for step in exchange.steps]

    def goes_on_with(self, exchange: Exchange) -> bool:
        request, topic = exchange.request, exchange.topic
        if request.startswith(PLAN):  # it carries out what was discussed, if nothing was done yet
            return not self.files
        if _CHANGES_SUBJECT.match(request):
            return False
        edits_the_same = not self.files.isdisjoint(exchange.files)
        edits_elsewhere = bool(self.files and exchange.files) and not edits_the_same
        is_long = bool(self.files) and len(self.exchanges) >= _MANY_EXCHANGES
        is_done = self.is_committed or is_long or exchange.prompts[0].at - self.end > _BREAK
        if exchange.is_a_reply and not (self.files or self.is_committed):
            return True
        if len(topic) < (2 if edits_elsewhere else _FEWEST_TERMS):
            return True
        if not is_done and (edits_the_same or exchange.is_a_reply):
            return True
        is_apart = (is_done and not edits_the_same) or edits_elsewhere
        least = _SHARED_WHEN_DONE if is_apart else _SHARED_WHILE_OPEN
        return len(topic & self.words) >= least * len(topic)


def tasks_of(turns: Iterable[Turn], steps: Iterable[Step]) -> list[Task]:
    """Whether an exchange begins a task depends only on it and on the task before."""
    tasks: list[Task] = []
    for exchange in _exchanges(turns, steps):
        if not (tasks and tasks[-1].goes_on_with(exchange)):
            tasks.append(Task())
        tasks[-1].add(exchange)
    return tasks


def _exchanges(turns: Iterable[Turn], steps: Iterable[Step]) -> Iterator[Exchange]:
    exchange = Exchange()
    happenings: list[Turn | Step] = [*turns, *steps]
    for each in sorted(happenings, key=_in_order):
        if isinstance(each, Step):
            exchange.steps.append(each)
        elif each.is_by_the_agent:
            exchange.remarks.append(each)
        elif each.is_prompt:
            if exchange.steps or exchange.remarks:
                yield from [exchange] * bool(exchange.prompts)
                exchange = Exchange()
            exchange.prompts.append(each)
    yield from [exchange] * bool(exchange.prompts)


def _in_order(each: Turn | Step) -> tuple[datetime, int]:
    return each.at, 1 if isinstance(each, Step) else 0 if each.is_prompt else 2


def topic_of(text: str) -> set[str]:
    return {term for term in terms(text[:_READ_CHARS]) if len(term) > 2} - STOP_TERMS - _ROUTINE
