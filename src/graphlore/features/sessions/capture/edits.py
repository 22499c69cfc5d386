"""What an edit changed: the lines that went and came, and the definitions that they belong to."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from graphlore.hooks.event import HookEvent
from graphlore.hooks.fields import as_list, as_object

_CODE_CHARS, _LINE_CHARS, _MOST_SYMBOLS = 500, 300, 8
# A secret that stands alone in a file has no name beside it by which it could be masked.
_SECRET_FILE = re.compile(
    r"(?i)\.(?:env|envrc|flaskenv|dev\.vars)(?:[._-][^/\\]*)?$|\.(?:key|pem|secret|token)$"
    r"|(?:^|[/\\._-])(?:secret|credential|password|passwd|token|api[_-]?key)s?(?:\.txt)?$"
    r"|(?:^|[/\\])\.?secrets[/\\][^/\\.]+(?:\.txt)?$"
)
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")
_MODIFIERS = r"export|default|pub(?:\(\w+\))?|async|public|private|protected|static|abstract|final"
_KEYWORDS = r"def|class|function|fn|fun|interface|struct|enum|trait|type|func(?: \([^()]*\))?"
_DEFINITION = re.compile(
    rf"\s*+(?:(?:{_MODIFIERS}) )*+(?:{_KEYWORDS}) ([A-Za-z_]\w{{2,79}})(?=\s*[(<:{{=\[]| struct"
    r"| interface| extends| implements)"
    r"|(?:export const|const(?= \w+ = (?:async )?\(| [A-Z])) ([A-Za-z_]\w{2,79}) ?[:=]"
)

Code = Annotated[str, Field(max_length=4096)]


class Edit(BaseModel):
    model_config = ConfigDict(defer_build=True)

    removed: Code = ""  # the start of the lines that it took out
    added: Code = ""
    symbols: list[Code] = Field([], max_length=_MOST_SYMBOLS)


def edit_of(event: HookEvent) -> Edit | None:
    """None if the call does not show it, and for a file that is named as one of secrets."""
    given = event.input or {}
    names = [*event.paths, str(given.get("file_path"))]  # it may be a link
    if any(map(_SECRET_FILE.search, names)):
        return None
    removed: list[str] = []
    added: list[str] = []
    symbols: list[str] = []
    for old, new in _hunks(event):
        for these, those, changed in ((new, set(old), added), (old, set(new), removed)):
            changed += [line.strip() for line in these if line not in those and line.strip()]
            symbols += _definitions(these, those)
    if not (removed or added):
        return None
    is_prose = all(path.lower().endswith(_PROSE) for path in event.paths)
    return Edit(
        removed="\n".join(removed)[:_CODE_CHARS],
        added="\n".join(added)[:_CODE_CHARS],
        symbols=[] if is_prose else list(dict.fromkeys(symbols))[:_MOST_SYMBOLS],
    )


def _hunks(event: HookEvent) -> Iterator[tuple[list[str], list[str]]]:
    """The lines of each place that was edited, before and after."""
    given = event.input or {}
    if event.tool == "apply_patch":
        patch = str(given.get("command", ""))
        if patch.count("\n*** ") - patch.count("\n*** End") > len(event.paths):
            return  # it also changes an ignored file
        for hunk in re.split(r"(?m)^@@", patch):
            lines = hunk.splitlines()  # the first may name the enclosing definition
            yield [x[1:] for x in lines if x[:1] in " -"], [x[1:] for x in lines if x[:1] in " +"]
        return
    for edit in map(as_object, as_list(given.get("edits")) or [given]):
        match edit:  # a long argument is left out of the event, and half an edit would mislead
            case {"old_string": str(old), "new_string": str(new)}:
                yield old.splitlines(), new.splitlines()
            case {"content": str(new)} | {"new_source": str(new)}:
                yield [], new.splitlines()


def _definitions(lines: list[str], unchanged: set[str]) -> Iterator[str]:
    """For each changed line, the definition that it opens or is indented under."""
    name, depth = "", 0
    for line in filter(str.strip, lines):
        indent = len(line) - len(line.lstrip())
        if found := _DEFINITION.match(line[:_LINE_CHARS]):
            name, depth = found[1] or found[2], indent
        elif indent <= depth and line.lstrip()[0] != ")":
            name = ""
        if name and line not in unchanged:
            yield name
