"""Read what a file or a symbol says of itself: its docstring, or the comment before it."""

import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile

from graphlore.checkout.languages import PYTHON, language_of
from graphlore.checkout.source import Source
from graphlore.checkout.symbols import Symbol

_MOST_LINES = 200  # of a comment, or of a signature and its docstring
_MOST_CHARS = 1000
_DOCSTRING = re.compile(r"\s*+[rRuU]?(\"\"\"|''')(.*?)(?:\1|\Z)", re.DOTALL)
_MARKS = re.compile(r"^\s*+(?:/\*[*!]*+|//[/!]?|#++|\*(?!/))|\*/\s*+$")
_FOR_A_TOOL = re.compile(
    r"!/|-\*-|eslint-|@ts-|<reference|(?:type|fmt|ruff|pylint|mypy|flake8|go):|noqa|nolint|\+build"
)
_LEGAL = re.compile(r"copyright|\blicensed\b|spdx-", re.IGNORECASE)


class Comments:
    """Each is given as its first paragraph, on one line. It is empty if there is none."""

    def __init__(self, source: Source) -> None:
        self._lines = source.data.decode(errors="replace").split("\n")
        self._is_python = language_of(source.path) is PYTHON
        self._opening = "#" if self._is_python else "//"

    def of_the_file(self) -> str:
        """The first that comes before any code, and is no licence."""
        return next(filter(None, map(_summary, self._opening_comments())), "")

    def of(self, symbol: Symbol) -> str:
        if self._is_python and symbol.kind in ("class", "function", "method"):
            own = self._lines[symbol.line - 1 : symbol.end_line][:_MOST_LINES]
            body = list(dropwhile(lambda line: line.split("#")[0].rstrip()[-1:] != ":", own))[1:]
            if docstring := _DOCSTRING.match("\n".join(body)):
                return _summary(docstring[2].split("\n"))
        above = self._lines[max(0, symbol.line - 1 - _MOST_LINES) : symbol.line - 1][::-1]
        count = len(list(takewhile(self._is_a_comment, above)))
        if above[count:] and above[count].rstrip().endswith("*/"):
            start = next((n for n in range(count, len(above)) if "/*" in above[n]), count)
            count = start + 1 if above[start].lstrip().startswith("/*") else count
        return _summary([_MARKS.sub("", line) for line in reversed(above[:count])])

    def _opening_comments(self) -> Iterator[list[str]]:
        rest = self._lines[:_MOST_LINES]
        while rest := list(dropwhile(lambda line: not line.strip(), rest)):
            if self._is_python and (docstring := _DOCSTRING.match("\n".join(rest))):
                yield docstring[2].split("\n")
                return
            if rest[0].lstrip().startswith("/*"):
                count = 1 + len(list(takewhile(lambda line: "*/" not in line, rest)))
            elif not (count := len(list(takewhile(self._is_a_comment, rest)))):
                return
            yield [_MARKS.sub("", line) for line in rest[:count]]
            rest = rest[count:]

    def _is_a_comment(self, line: str) -> bool:
        return line.lstrip().startswith(self._opening)


def _summary(lines: list[str]) -> str:
    prose = [line for line in map(str.strip, lines) if not _FOR_A_TOOL.match(line)]
    first = takewhile(lambda line: line[:1] not in ("", "@"), dropwhile(lambda x: not x, prose))
    text = " ".join(first)[:_MOST_CHARS]
    return "" if _LEGAL.search(text) else text
