"""Writes a task up as a memory: the card that is shown, and the evidence that it is found by."""

from collections.abc import Iterator
from typing import Any

from graphlore.features.sessions.episodes import prose
from graphlore.features.sessions.episodes.tasks import PLAN, Exchange, Task
from graphlore.features.sessions.episodes.work import Work, work_of
from graphlore.text.passages import PASSAGE_CHARS
from graphlore.text.times.moments import stamp

KIND = "episode"

_ASKED_CHARS, _FOUND_CHARS, _CHANGED_CHARS, _SHORT_CHARS = 170, 290, 170, 100
_MOST_FILES, _MOST_SYMBOLS, _MOST_TURNS = 40, 20, 200
_SHOWN_SYMBOLS = 2
_CLEAR_TERMS = 3  # a prompt with fewer says too little by itself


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
        "Dropped": _dropped(work),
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
        "about": [*files, *symbols[:_MOST_SYMBOLS]],
        "meta": {name: value for name, value in meta.items() if value},
        "evidence": [text for each in _evidence(task, main, work) if (text := each.strip())],
    }


def _main_exchange(task: Task) -> Exchange:
    """The first that did a fair share of the work. Later ones tend to polish and to commit."""
    most = max(len(each.files) for each in task.exchanges)
    return next(each for each in task.exchanges if 3 * len(each.files) >= most)


def _asked(task: Task, main: Exchange) -> str:
    """The first prompt that names a topic. After "hi" or "181", that is a later one."""
    if main.request.startswith(PLAN):
        return prose.request(main.request, _ASKED_CHARS)
    until_main = task.exchanges[: task.exchanges.index(main) + 1]
    clear = (each for each in until_main if len(each.topic) >= _CLEAR_TERMS)
    first = next(clear, None) or max(until_main, key=lambda each: len(each.topic))
    return prose.request(first.request, _ASKED_CHARS)


def _findings(task: Task, main: Exchange) -> prose.Findings:
    """The cause may be told before the work is agreed to. The result is told when it is done."""
    place = task.exchanges.index(main)
    before, after = task.exchanges[:place], task.exchanges[place:]
    answers = [each.answer.text for each in after if each.answer]
    told = (prose.findings(answer, _FOUND_CHARS) for answer in answers)
    found = next(filter(any, told), prose.Findings("", ""))
    earlier = [each.answer.text for each in before if each.answer]
    earlier += [main.request] * main.request.startswith(PLAN)
    for text in earlier if not found.cause else ():
        if cause := prose.findings(text, _FOUND_CHARS).cause:
            return prose.Findings(cause, prose.shortened(found.result, _FOUND_CHARS - len(cause)))
    return found


def _changed(work: Work) -> str:
    named: list[str] = []
    for file in work.files:
        symbols = ", ".join(work.symbols_in(file)[:_SHOWN_SYMBOLS]) if len(named) < 2 else ""
        entry = f"{file} ({symbols})" if symbols else file
        if named and len(", ".join([*named, entry])) > _CHANGED_CHARS:
            return f"{', '.join(named)} and {len(work.edits) - len(named)} more"
        named.append(entry)
    return ", ".join(named)


def _dropped(work: Work) -> str:
    for file, code in list(work.dropped.items())[-1:]:
        line = prose.shortened(code.partition("\n")[0].replace("`", ""), _SHORT_CHARS // 2)
        return f"`{line}` in {file}" if line else f"an edit of {file}"
    return ""


def _commits(work: Work) -> str:
    for hash, subject in list(work.commits.items())[:1]:
        more = f" and {len(work.commits) - 1} more" * (len(work.commits) > 1)
        return f"{hash} {prose.shortened(subject, 72)}{more}"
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
    if not last.files or task.is_committed:
        return ""
    during = f' "{prose.request(last.request, _SHORT_CHARS)}"' * (len(task.exchanges) > 1)
    return f"stopped in the middle of{during or ' the work'}"


def _evidence(task: Task, main: Exchange, work: Work) -> Iterator[str]:
    """One passage each: the request, the answer, the later prompts, the errors and the code."""
    first, *later = task.exchanges
    request = prose.without_comments(first.request).removeprefix(PLAN)
    if len(request) > _ASKED_CHARS:
        yield request[:PASSAGE_CHARS]
    if main.answer and len(main.answer.text) > _FOUND_CHARS:
        yield main.answer.text[:PASSAGE_CHARS]
    prompts = (each.request for each in later if len(each.topic) >= _CLEAR_TERMS)
    yield _one_passage([*prompts, *work.commits.values(), *work.errors])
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
