"""The imported passages that say what the project is, or how to build and test it."""

import re
from sqlite3 import Connection

from graphlore.features.overview.commands import commands_in
from graphlore.index.memory import Memory
from graphlore.log.event import Event
from graphlore.text.sentences import sentences

_AGENTS, _CONTRIBUTORS, _README = range(3)
_SORTS = {
    _AGENTS: r"(?:\.claude/)?(?:agents|claude|gemini)\.md|\.github/copilot-instructions\.md"
    r"|\.(?:cursor|windsurf|cline)rules",
    _CONTRIBUTORS: r"(?:\.github/|docs/)?(?:contributing|development|developing|hacking)(?:\.\w+)?",
    _README: r"(?:\.github/)?readme(?:\.(?:md|markdown|rst|txt|adoc))?",
}
_OPENING_LINES = 60  # a description comes before this one
_LEAST_WORDS = 5
_INTRODUCES = re.compile(r"(?i)\b(?:overview|about|introduction|description|what (?:is|it|this))\b")
_MARKUP = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"!\[[^\[\]]*+\](?:\([^()]*+\)|\[[^\[\]]*+\])?|<[^<>]*+>|\*\*|(?m:^> ?)", ""),
        (r"\[([^\[\]]*+)\](?:\([^()]*+\)|\[[^\[\]]*+\])", r"\1"),
        (r"`([^`]*+)`__?", r"\1"),  # a link in reStructuredText
    )
]
# Code, lists, tables, notices, and an agent file's words about itself.
_NO_DESCRIPTION = re.compile(
    r"(?i)^(?:[-*+|#$~<\[:]|\.\. |\d+\.|(?:note|warning|see|copyright|licensed)\b"
    r"|this (?:file|document|guide)\b)"
    r"|https?://|[|·•]|:$"
)


class Documents:
    """The reducer: which passages are worth reading for a brief. It keeps no text."""

    schema = """CREATE TABLE overview_passages (
        seq INTEGER PRIMARY KEY, sort, line, describes, has_commands
    )"""

    def apply(self, db: Connection, event: Event) -> None:
        memory = Memory.of(event)
        place = memory.cited_place if memory and not memory.is_foreign else None
        if not (memory and place and (sort := _sort_of(place["path"])) is not None):
            return
        line = place.get("line", 1)
        describes = sort != _CONTRIBUTORS and line < _OPENING_LINES and bool(description(memory))
        has_commands = any(commands_in(memory.text))
        if describes or has_commands:
            row = (event.seq, sort, line, describes, has_commands)
            db.execute("INSERT INTO overview_passages VALUES (?, ?, ?, ?, ?)", row)

    def erase(self, db: Connection, event: Event) -> None:
        db.execute("DELETE FROM overview_passages WHERE seq = ?", (event.seq,))


def describing(db: Connection, agent: str) -> list[str]:
    """The ids of the opening passages, the README's first."""
    return _ids(db, "describes", "sort DESC", agent)


def with_commands(db: Connection, agent: str) -> list[str]:
    """The ids of the passages with commands. Those written for agents come first."""
    return _ids(db, "has_commands", "sort", agent)


def description(memory: Memory) -> str:
    """The first paragraph of prose, without its markup. A later section has none."""
    first, _, rest = memory.text.partition("\n")
    is_heading = bool(rest) and not rest.startswith("\n") and not first.endswith((".", ","))
    is_heading = is_heading and not first.startswith(("<", "[", "!"))
    if is_heading and " > " in first and not _INTRODUCES.search(first.rpartition(" > ")[2]):
        return ""
    text = rest if is_heading else memory.text
    for pattern, plain in _MARKUP:
        text = pattern.sub(plain, text)
    for paragraph in text.partition("```")[0].split("\n\n"):
        said = " ".join(paragraph.split())
        opening = sentences(said)[0]
        if len(opening.split()) >= _LEAST_WORDS and not _NO_DESCRIPTION.search(opening):
            return said
    return ""


def _ids(db: Connection, column: str, order: str, agent: str) -> list[str]:
    query = f"""SELECT id FROM overview_passages CROSS JOIN memories USING (seq)
        WHERE {column} AND coalesce(valid_to, retraction) IS NULL AND ifnull(owner = ?, true)
        ORDER BY {order}, line, seq DESC"""
    return [id for (id,) in db.execute(query, (agent,))]


def _sort_of(path: str) -> int | None:
    return next((n for n, sort in _SORTS.items() if re.fullmatch(sort, path, re.IGNORECASE)), None)
