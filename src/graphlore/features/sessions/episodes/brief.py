"""The latest episodes, as a part of the brief."""

import re
from pathlib import PurePosixPath

from graphlore.features.memory.brief_parts import Briefing, BriefPart
from graphlore.features.sessions.episodes import prose
from graphlore.features.sessions.episodes.card import KIND
from graphlore.features.sessions.episodes.tasks import topic_of
from graphlore.recall.hits import Hit

_LOOKED_AT, _MOST = 40, 8
_SESSIONS_LEFT_OPEN = 3  # what an earlier one left open has probably been dealt with
_ASKED_CHARS, _OUTCOME_CHARS, _OPEN_CHARS, _FILES_CHARS = 72, 72, 80, 40
_AROUND_SUBJECT = re.compile(r"^[0-9a-f]{7,64}\b ?| and \d+ more$")
_LEADING_FILE = re.compile(r"^[-✅] |^`[^` ]+` — ")  # the files are listed anyway
_POLITENESS = re.compile(
    r"(?i)^(?:(?:(?:can|could|would) (?:you|we)|please|let['’]?s"
    r"|(?:I|we)(?:['’]d like| would like| want| need)(?: you)? to) )+"
)
_MANY_FILES = 4
_TOPIC_TERMS = 2  # a request with fewer says nothing of the work


def _latest_work(briefing: Briefing) -> list[Hit]:
    """One episode of each session, the latest session first; then their other episodes.

    After the latest session come those that left work unfinished, and last those that only talked.
    """
    episodes = briefing.latest(KIND, _LOOKED_AT)
    sessions: dict[str, list[Hit]] = {}
    for hit in episodes:
        sessions.setdefault(hit.memory.body.get("session", hit.memory.id), []).append(hit)
    lasts = [hits[0] for hits in sessions.values()][:_SESSIONS_LEFT_OPEN]
    unfinished = [hit for hit in lasts if _is_unfinished(hit, episodes)]
    mains = [own[0] if own[0] in unfinished else max(own, key=_weight) for own in sessions.values()]
    mains[1:] = sorted(mains[1:], key=lambda hit: (hit not in unfinished, not _weight(hit)))
    rest = [hit for hit in episodes if hit not in mains and _files(hit)]
    return [_shortened(hit, is_open=hit in unfinished) for hit in (mains + rest)[:_MOST]]


def _weight(hit: Hit) -> int:
    return min(len(_files(hit)), _MANY_FILES) + 2 * bool(_meta(hit).get("commits"))


def _is_unfinished(hit: Hit, episodes: list[Hit]) -> bool:
    """Whether it left something open, and no later episode has changed its files."""
    later = {file for each in episodes[: episodes.index(hit)] for file in _files(each)}
    return bool(_meta(hit).get("open")) and later.isdisjoint(_files(hit))


def _shortened(hit: Hit, is_open: bool) -> Hit:
    said = dict(line.partition(": ")[::2] for line in hit.memory.text.splitlines())
    if "Asked" not in said:  # someone wrote it with `remember`
        return hit.cut_to(prose.shortened(hit.text, _ASKED_CHARS + _OUTCOME_CHARS))
    text = prose.shortened(_POLITENESS.sub("", said["Asked"]), _ASKED_CHARS)
    # A commit's subject was written to sum the work up, which a closing answer seldom was.
    subject = _AROUND_SUBJECT.sub("", said.get("Commit", ""))
    outcomes = (subject, said.get("Result", ""), said.get("Cause", ""))
    if outcome := next((each for each in outcomes if _adds_to(each, text)), ""):
        outcome = _LEADING_FILE.sub("", outcome)
        if len(topic_of(text)) < _TOPIC_TERMS < len(topic_of(outcome)):  # "fix the PR comments"
            text = prose.shortened(outcome, _ASKED_CHARS + _OUTCOME_CHARS)
        else:
            text += f" → {prose.shortened(outcome, _OUTCOME_CHARS)}"
    if files := _files(hit):
        text += f" ({_named(files)})"
    if is_open:
        text += f" Unfinished: {prose.shortened(str(_meta(hit)['open']), _OPEN_CHARS)}"
    return hit.cut_to(text)


def _adds_to(outcome: str, asked: str) -> bool:
    """A commit's subject often repeats the title of the plan."""
    said = topic_of(outcome)
    repeats = len(said) > 1 and 3 * len(said - topic_of(asked)) < len(said)
    return bool(outcome) and not repeats


def _named(files: list[str]) -> str:
    first, *others = dict.fromkeys(PurePosixPath(file).name for file in files)
    names = [first, *(name for name in others[:1] if len(first + name) <= _FILES_CHARS)]
    return ", ".join(names) + f" +{len(files) - len(names)}" * (len(files) > len(names))


def _meta(hit: Hit) -> dict[str, object]:
    return dict(hit.memory.body.get("meta", {}))


def _files(hit: Hit) -> list[str]:
    files = _meta(hit).get("files")
    return list(map(str, files)) if isinstance(files, list) else []


LATEST_WORK = BriefPart(60, _latest_work, lines_a_turn=2, is_for_subagents=False)
