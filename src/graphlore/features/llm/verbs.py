"""The `llm` commands. They call the model beside the user, and never while the log is locked."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import Field

from graphlore.checkout.ignore_rules import IGNORE_FILE, Ignored
from graphlore.checkout.source import read_source
from graphlore.errors import InvalidInput, ModelUnavailable
from graphlore.features.llm import prompts
from graphlore.features.llm.answers import llm_keep
from graphlore.features.llm.chat import Llm, UnusableReply
from graphlore.features.llm.material import MOST_SUBJECTS, llm_material
from graphlore.features.llm.subjects import Claim, Subject, Task
from graphlore.features.privacy.masking import redact
from graphlore.log.event import Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, Group, parse, verb
from graphlore.text.fence import as_data, fenced
from graphlore.text.tokens import clip
from graphlore.util.validation import Name, Names

LLM_GROUP = Group("llm", "Proposals from an optional language model.", "Write")

_FILE_CHARS = prompts.PART_CHARS * prompts.MOST_PARTS
_LINE_TOKENS = 80

Question = Callable[[Llm, Subject], list[Claim]]


class Examine(Arguments):
    session: Name | None = Field(None, description="Only this session's memories")
    limit: int = Field(20, ge=1, le=MOST_SUBJECTS, description="The most subjects; 20 by default")


@verb(effect="writes", reach="local", group=LLM_GROUP)
def llm_facts(call: Call, arguments: Examine) -> Reply:
    """Propose dated facts and their entities, from the latest turns."""
    return _examine(call, arguments, "facts", lambda llm, turn: prompts.facts(llm, *turn.said))


@verb(effect="writes", reach="local", group=LLM_GROUP)
def llm_judge(call: Call, arguments: Examine) -> Reply:
    """Judge similar notes, and propose that the later of two that conflict replaces the earlier."""
    return _examine(call, arguments, "verdict", lambda llm, two: prompts.verdict(llm, *two.said))


class Summarise(Examine):
    files: Names = ()


@verb("files", effect="writes", reach="local", group=LLM_GROUP)
def llm_summarise(call: Call, arguments: Summarise) -> Reply:
    """Propose summaries of files; or with none, of finished sessions."""
    if not arguments.files:
        return _examine(call, arguments, "session", _summarise_session)
    if arguments.session:
        raise InvalidInput("give files or a session, and not both")
    read = [_read(call, name) for name in arguments.files]
    texts = {subject.content: text for subject, text in read}

    def summarise(llm: Llm, file: Subject) -> list[Claim]:
        return prompts.file_summary(llm, str(file.path), texts[file.content])

    return _examine(call, arguments, "file", summarise, [subject for subject, _ in read])


def _summarise_session(llm: Llm, session: Subject) -> list[Claim]:
    return prompts.session_summary(llm, session.said)


def _read(call: Call, name: str) -> tuple[Subject, str]:
    ignored = Ignored(call.workspace.settings.home, call.workspace.folder)
    if ignored.has(name):
        raise InvalidInput(f"{name} is kept out of memory by {IGNORE_FILE}")
    file = (call.workspace.folder / Path(name).expanduser()).resolve()
    if not file.is_file():
        raise InvalidInput(f"there is no file {name}")
    path = (
        file.relative_to(ignored.root) if file.is_relative_to(ignored.root) else file
    ).as_posix()
    source = read_source(file, path)
    text = source.data.decode(errors="replace")
    if not source.is_whole or len(text) > _FILE_CHARS:
        raise InvalidInput(f"{name} is over the limit of {_FILE_CHARS:,} characters")
    if "\0" in text or not text.strip():
        raise InvalidInput(f"{name} is empty, or is not text")
    # Masked whole, or a secret could be cut in two with its part.
    return parse(Subject, {"task": "file", "path": path, "content": source.digest}), redact(text)


def _examine(
    call: Call, arguments: Examine, task: Task, question: Question, files: Sequence[Subject] = ()
) -> Reply:
    proposals: list[Json] = []
    failures: list[str] = []
    examined = 0
    with closing(Llm(call.workspace.settings)) as llm:
        wanted = {"session": arguments.session, "limit": arguments.limit, "files": files}
        material = call.ask(llm_material, task=task, model=llm.name, **wanted).data
        subjects = [Subject(**each) for each in material["subjects"]]
        for done, subject in enumerate(subjects):
            call.progress("Asking the model", done, len(subjects))
            try:
                claims = question(llm, subject)
            except ModelUnavailable as error:
                is_away = not isinstance(error, UnusableReply)
                if is_away and not done:
                    raise
                failures.append(f"{subject.path or subject.sources[-1]}: {error}")
                if is_away:
                    break
            else:
                kept = call.ask(llm_keep, model=llm.name, subject=subject, claims=claims)
                proposals += kept.data["proposals"]
                examined += 1
    data = {"model": llm.name, "examined": examined, "proposals": proposals, "failed": failures}
    data |= {"more": material["more"]}
    return Reply(data, _text(data), ok=not failures)


def _text(data: dict[str, Any]) -> str:
    cards = data["proposals"]
    lines = [as_data(f"[{c['id']} {c['sort']}] {clip(c['text'], _LINE_TOKENS)}") for c in cards]
    parts = [
        fenced(lines) if lines else "",
        f"{data['model']} examined {data['examined']} and proposed {len(cards)}.",
        "`graphlore finding review` shows and answers them." if cards else "",
        "More is waiting; run this again." if data["more"] else "",
        *(f"failed, and nothing was kept of it: {as_data(why)}" for why in data["failed"]),
    ]
    return "\n".join(filter(None, parts))
