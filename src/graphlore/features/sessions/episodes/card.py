"""Writes a task up as a memory: the card that is shown, and the evidence that it is found by."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from graphlore.features.sessions.episodes import prose
from graphlore.features.sessions.episodes.tasks import PLAN, Exchange, Task, topic_of
from graphlore.features.sessions.episodes.work import Work, work_of
from graphlore.text.names.entities import extract
from graphlore.text.passages import PASSAGE_CHARS, passages
from graphlore.text.times.moments import stamp

KIND = "episode"
HASH_CHARS = 7  # of the entity that stands for a commit

_ASKED_CHARS, _FOUND_CHARS, _CHANGED_CHARS, _SHORT_CHARS = 160, 270, 150, 100
_MOST_FILES, _MOST_SYMBOLS, _MOST_TURNS = 40, 20, 200
_SHOWN_SYMBOLS = 2
_SUBJECT_CHARS = 80
_REQUEST_PASSAGES = 2
_CLEAR_TERMS = 3  # a prompt with fewer says too little by itself
_NOTHING = prose.Findings("", "")


def episode_of(task: Task) -> dict[str, Any] | None:
    """The arguments of `remember`. None for mere talk, which its turns hold well enough."""
    work = work_of(task)
    main = _main_exchange(task)
    found = _findings(task, main)
    has_run = any(step.command for step in task.steps)
    if not (work.edits or work.dropped or work.commits or (has_run and any(found))):
        return None
    left_open = _left_open(task, work)
    lines = {
        "Asked": _asked(task, main),
        "Cause": found.cause,
        "Result": found.result,
        "Changed": _changed(work),
        "Dropped": _dropped(task, work),
        "Verified": work.verified_by and f"`{prose.shortened(work.verified_by, _SHORT_CHARS)}`",
        "Commit": _commits(work),
        "Open": left_open,
    }
    files = work.files[:_MOST_FILES]
    symbols = list(dict.fromkeys(name for file in files for name in work.symbols_in(file)))
    turns = [turn.id for each in task.exchanges for turn in (*each.prompts, each.answer) if turn]
    meta = {
        "turns": turns[:_MOST_TURNS],
        "files": files,
        "verified_by": work.verified_by,
        "commits": list(work.commits),
        "open": left_open,
        "started": stamp(task.start),
    }
    return {
        "text": "\n".join(f"{label}: {said}" for label, said in lines.items() if said),
        "kind": KIND,
        "at": task.end,
        "about": [*files, *symbols[:_MOST_SYMBOLS], *_errors(work), *_hashes(work)],
        "meta": {name: value for name, value in meta.items() if value},
        "evidence": [text for each in _evidence(task, main, work) if (text := each.strip())],
    }


def _main_exchange(task: Task) -> Exchange:
    """The first that did a fair share of the work. Later ones tend to polish and to commit."""
    most = max(len(each.files) for each in task.exchanges)
    return next(each for each in task.exchanges if 3 * len(each.files) >= most)


def _asked(task: Task, main: Exchange) -> str:
    """The prompt that opened the topic, and the one that led to the work if that is another."""
    if main.request.startswith(PLAN):
        return prose.request(main.request, _ASKED_CHARS)
    until_main = task.exchanges[: task.exchanges.index(main) + 1]
    clear = [each for each in until_main if len(each.topic) >= _CLEAR_TERMS]
    if not clear:  # such as "181", the argument of a command: only the answer tells the topic
        first = max(until_main, key=lambda each: len(each.topic))
        asked = prose.request(first.request, _SHORT_CHARS)
        topic = "" if len(first.topic) > 1 else _topic_by_the_agent(until_main)
        return f"{asked} ({topic})" if topic else asked
    later = [each for each in clear[1:] if not each.is_a_reply]
    then = prose.request(later[-1].request, _SHORT_CHARS) if later else ""
    if len(topic_of(then) - clear[0].topic) < _CLEAR_TERMS:
        return prose.request(clear[0].request, _ASKED_CHARS)
    return f"{prose.request(clear[0].request, _SHORT_CHARS)} Then: {then}"


def _topic_by_the_agent(exchanges: list[Exchange]) -> str:
    """The first thing that it said which names one. The last answer has its own lines."""
    said = [turn.text for each in exchanges for turn in each.remarks]
    said = said[:-1] if exchanges[-1].files else said
    subjects = (prose.subject(text, _SHORT_CHARS) for text in said)
    return next((each for each in subjects if len(topic_of(each)) > _CLEAR_TERMS), "")


def _findings(task: Task, main: Exchange) -> prose.Findings:
    """The cause may be told before the work is agreed to. The result is told when it is done."""
    place = task.exchanges.index(main)
    before, after = task.exchanges[:place], task.exchanges[place:]
    answers = (each.answer.text for each in after if each.answer)
    told = [prose.findings(answer, _FOUND_CHARS) for answer in islice(answers, 3)]
    changes = (each for each in told if each.tells_a_change or each.cause)
    found = told[0] if told and main.answer and any(told[0]) else next(changes, _NOTHING)
    causes = [prose.cause_in_plan(main.request, _FOUND_CHARS)] * main.request.startswith(PLAN)
    causes += [prose.findings(e.answer.text, _FOUND_CHARS).cause for e in before[-2:] if e.answer]
    cause = found.cause or next(filter(None, causes), "")
    return prose.Findings(cause, prose.shortened(found.result, _FOUND_CHARS - len(cause)))


def _errors(work: Work) -> list[str]:
    """The names of the errors that commands ran into."""
    found = (entity for error in work.errors for entity in extract(error))
    return list(dict.fromkeys(each.name for each in found if each.kind == "error"))[:_MOST_SYMBOLS]


def _hashes(work: Work) -> list[str]:
    return [hash[:HASH_CHARS] for hash in work.commits][:_MOST_SYMBOLS]


def _changed(work: Work) -> str:
    named: list[str] = []
    for file in work.files:
        symbols = ", ".join(work.symbols_in(file)[:_SHOWN_SYMBOLS]) if not named else ""
        entry = f"{file} ({symbols})" if symbols else file
        if len(named) > 1 and len(", ".join([*named, entry])) > _CHANGED_CHARS:
            return f"{', '.join(named)} and {len(work.edits) - len(named)} more"
        named.append(entry)
    return ", ".join(named)


def _dropped(task: Task, work: Work) -> str:
    """The agent's own account is best. A line of code helps only if it is all that was tried."""
    answers = (each.answer.text for each in task.exchanges if each.answer)
    if told := next(filter(None, (prose.given_up(a, _ASKED_CHARS) for a in answers)), ""):
        return told
    for file, code in reversed(work.dropped.items()):
        if code and len(code) <= _SHORT_CHARS and not {"\n", "`"} & set(code):
            return f"`{code}` in {file}"
        if file not in work.edits:
            return f"an edit of {file}"
    return ""


def _commits(work: Work) -> str:
    for hash, subject in list(work.commits.items())[:1]:
        more = f" and {len(work.commits) - 1} more" * (len(work.commits) > 1)
        return f"{hash} {prose.shortened(subject, _SUBJECT_CHARS)}{more}"
    return ""


def _left_open(task: Task, work: Work) -> str:
    last = task.exchanges[-1]
    if failing := work.failing:
        command, error = (prose.shortened(each, _SHORT_CHARS * 3 // 4) for each in failing)
        return f"`{command}` fails: {error}".removesuffix(": ")
    if work.todos:
        return prose.shortened("; ".join(work.todos), _SHORT_CHARS)
    if last.answer:
        return prose.left_open(last.answer.text, _SHORT_CHARS * 3 // 2)
    if not last.files or task.is_committed or work.verified_by:
        return ""
    during = f' "{prose.request(last.request, _SHORT_CHARS)}"' * (len(task.exchanges) > 1)
    return f"stopped in the middle of{during or ' the work'}"


def _evidence(task: Task, main: Exchange, work: Work) -> Iterator[str]:
    """Passages of the request, the answer, the later prompts, the errors and the code."""
    first, *later = task.exchanges
    request = prose.own_words(first.request)
    if len(request) > _ASKED_CHARS:
        yield from passages(request)[:_REQUEST_PASSAGES]
    if main.answer and len(main.answer.text) > _FOUND_CHARS:
        yield main.answer.text[:PASSAGE_CHARS]
    prompts = [each.request for each in later if len(each.topic) >= _CLEAR_TERMS]
    outcomes = [*work.commits.values(), *work.errors]
    if len(work.commits) > 1:  # a long task's prompts would leave no room for its later parts
        yield from map(_one_passage, (prompts, outcomes))
    else:
        yield _one_passage([*prompts, *outcomes])
    kept = (step.edit for file in work.files for step in work.edits[file] if step.edit)
    code = [f"{edit.added}\n{edit.removed}".strip() for edit in kept]
    names = [" ".join([file, *work.symbols_in(file)]) for file in work.files]
    if code or len(names) > 1:
        yield _one_passage([*names[:10], *code[:4]])
    yield _one_passage([*code[4:], *work.dropped.values()])


def _one_passage(texts: list[str]) -> str:
    """The start of each text. Short ones leave their room to the longer."""
    texts = list(dict.fromkeys(filter(None, texts)))[:14]
    room, kept = PASSAGE_CHARS, {}
    for left, text in zip(range(len(texts), 0, -1), sorted(texts, key=len), strict=True):
        kept[text] = text[: room // left - 1]
        room -= len(kept[text]) + 1
    return "\n".join(kept[text] for text in texts)
