"""The prompts, and the checks that an answer must pass before it is proposed."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from graphlore.features.llm.chat import Llm, Prompt, UnusableReply
from graphlore.features.llm.subjects import Claim, Excerpt
from graphlore.text.sentences import sentences
from graphlore.text.terms import STOP_TERMS, terms
from graphlore.text.times.spans import named_span

PART_CHARS = 6000  # it fits the 4,096 tokens that local servers tend to allow by default
MOST_PARTS = 12

_FACT_SHARE, _SUMMARY_SHARE = 0.7, 0.3  # of its words, which must come from its source
_NUMBER = re.compile(r"\d+(?:\.\d+)*")

Short = Annotated[str, Field(max_length=80)]


class _Answer(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Fact(_Answer):
    fact: str = Field(max_length=300)
    when: Short
    entities: list[Short] = Field(max_length=6)


class Facts(_Answer):
    facts: list[Fact] = Field(max_length=5)


class Verdict(_Answer):
    verdict: Literal["compatible", "contradictory"]


class Summary(_Answer):
    summary: str = Field(max_length=800)


_FACTS = Prompt(
    "List the lasting facts that the text states, each as one sentence. For each, copy the words "
    "that say when it happened, if any, and the names of the people and things that it is about.",
    [
        (
            {"speaker": "Mia", "text": "Hi! We moved billing to Stripe last week. Any news?"},
            {
                "facts": [
                    {
                        "fact": "Billing moved to Stripe.",
                        "when": "last week",
                        "entities": ["billing", "Stripe"],
                    }
                ]
            },
        ),
        ({"speaker": "Tom", "text": "Great, thanks. Let me look at that."}, {"facts": []}),
    ],
)
_VERDICT = Prompt(
    "Two notes are contradictory if they cannot both be true now, and compatible if they can.",
    [
        (
            {"earlier": "The office is in Oslo.", "later": "We have moved the office to Bergen."},
            {"verdict": "contradictory"},
        ),
        (
            {"earlier": "The API uses Redis.", "later": "The worker uses Kafka."},
            {"verdict": "compatible"},
        ),
    ],
)
_SUMMARY = Prompt(
    "Summarise the text in at most three sentences. Of a file, say what it is for. Of a session, "
    "say what was asked, decided and done. Use only what the text says.",
    [],
)


def facts(llm: Llm, turn: Excerpt) -> list[Claim]:
    claims = {}
    for part in list(_parts(turn.text))[:MOST_PARTS]:
        for found in llm.ask(_FACTS, {"speaker": turn.speaker, "text": part}, Facts).facts:
            text, source = _one_line(found.fact), f"{turn.speaker}: {part}"
            if "?" not in text and _is_supported(text, source, _FACT_SHARE):
                names = (_one_line(name) for name in found.entities)
                about = [n for n in dict.fromkeys(names) if n and _is_in(n, source)]
                claims[text] = Claim(text=text, about=about, at=_date(found.when, part, turn.at))
    return list(claims.values())


def verdict(llm: Llm, earlier: Excerpt, later: Excerpt) -> list[Claim]:
    """If the notes contradict each other, one claim: the later note, in its writer's words."""
    answer = llm.ask(_VERDICT, {"earlier": earlier.text, "later": later.text}, Verdict)
    return [Claim(text=later.text)] if answer.verdict == "contradictory" else []


def session_summary(llm: Llm, said: Sequence[Excerpt]) -> list[Claim]:
    room = min(1500, PART_CHARS * MOST_PARTS // 2 // len(said))
    text = "\n".join(f"{each.speaker}: {_one_line(each.text)[:room]}" for each in said)
    ended = max(each.at for each in said)
    summary = _summary(llm, {"of": "a session"}, text)
    return [Claim(text=f"Session of {ended.date().isoformat()}: {summary}", at=ended)]


def file_summary(llm: Llm, path: str, text: str) -> list[Claim]:
    return [Claim(text=f"{path}: {_summary(llm, {'of': f'the file {path}'}, text)}", about=[path])]


def _summary(llm: Llm, heading: dict[str, str], text: str) -> str:
    """A long text is summarised in parts, and then their summaries are."""
    parts = [text]
    while True:
        asked = (heading | {"text": part} for part in _parts("\n".join(parts)))
        parts = [llm.ask(_SUMMARY, data, Summary).summary for data in asked]
        if len(parts) <= 1:
            break
    said = dict.fromkeys(each.strip() for each in sentences(_one_line("".join(parts))))
    source = f"{heading['of']}\n{text}"
    if not (kept := [each for each in said if _is_supported(each, source, _SUMMARY_SHARE)]):
        raise UnusableReply("its summary does not rest on the text")
    return " ".join(kept)


def _parts(text: str) -> Iterator[str]:
    """Split the text into parts that fit a prompt, at line ends where possible."""
    while len(text) > PART_CHARS:
        end = text.rfind("\n", PART_CHARS // 2, PART_CHARS) + 1 or PART_CHARS
        yield text[:end]
        text = text[end:]
    if text.strip():
        yield text


def _is_supported(text: str, source: str, share: float) -> bool:
    """Whether the source has all the text's numbers, and at least `share` of its words."""
    own = set(terms(text)) - STOP_TERMS
    has_new_numbers = set(_NUMBER.findall(text)) - set(_NUMBER.findall(source))
    is_supported = len(own.intersection(terms(source))) >= share * len(own)
    return len(own) >= 2 and is_supported and not has_new_numbers


def _date(when: str, source: str, said_at: datetime) -> datetime:
    """The date that `when` names. The model only quotes the words: it is poor at date
    arithmetic."""
    span = named_span(when, said_at) if when.strip() and _is_in(when, source) else None
    return min(span.start, said_at) if span and span.start.year > 1 else said_at


def _is_in(words: str, source: str) -> bool:
    return _one_line(words).casefold() in _one_line(source).casefold()


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))
