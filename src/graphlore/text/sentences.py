"""Split text into sentences. Each line is one too, so that code and lists are not run together."""

import re

# Not after an initial, a list's number or a common abbreviation.
_NO_END = r"(?<!\b[A-Z]\.)(?<!^\d\.)(?<!\b[DM]r\.)(?<!\b(?:e\.g|i\.e)\.)"
_BREAK = re.compile(rf"(?<=[.!?]){_NO_END} +|\n|(?<=[。！？])", re.MULTILINE)


def sentences(text: str) -> list[str]:
    return [part for piece in _BREAK.split(text) if (part := piece.strip())] or [text]
