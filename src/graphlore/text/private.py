"""Removes what is marked `<private>…</private>`. In doubt, it removes more."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

MARK = "[private]"

# Not `<private key>`, which is a placeholder, nor `<private/>`, which holds nothing.
_TAG = re.compile(
    r"<[ \t]*+(?P<closes>/[ \t]*+)?private(?:\s++[\w-]++=[^<>]{0,200}+)?\s*+>", re.IGNORECASE
)


def without_private(text: str, *, keep_lines: bool = False) -> str:
    """Replace each private part with a mark, or with nothing if it has its lines to itself.

    With `keep_lines`, every line that follows keeps its number.
    """
    if "<" not in text or not (spans := _spans(text)):
        return text
    starts, ends = zip(*spans, strict=True)
    kept = [text[a:b] for a, b in zip((0, *ends), (*starts, len(text)), strict=True)]
    is_all_private = not any(piece.strip() for piece in kept)
    parts = [kept[0]]
    for number, (start, end) in enumerate(spans):
        before, after = kept[number], kept[number + 1]
        begins_a_line = before.rstrip(" \t").endswith("\n") or not (number or before.strip())
        ends_a_line = after.lstrip(" \t").startswith(("\n", "\r")) or end == len(text)
        # After an open `<`, the two sides might join up as a new tag.
        is_alone = begins_a_line and ends_a_line and before.rfind("<") <= before.rfind(">")
        breaks = "\n" * text.count("\n", start, end) if keep_lines else ""
        parts += ["" if is_alone or is_all_private else MARK, breaks, after]
    return "".join(parts)


def json_without_private(value: Any) -> Any:
    """The same for each string in a value."""
    if isinstance(value, str):
        return without_private(value)
    if type(value) in (list, tuple):
        hidden = enclosed(value)
        return type(value)(
            "" if position in hidden else json_without_private(item)
            for position, item in enumerate(value)
        )
    if isinstance(value, dict):
        return {json_without_private(k): json_without_private(v) for k, v in value.items()}
    return value


def is_all_private(text: object) -> bool:
    return isinstance(text, str) and bool(text.strip()) and not without_private(text).strip()


def enclosed(items: Iterable[object]) -> set[int]:
    """The positions of the items between a text that opens a tag and a later one that closes it."""
    inside: set[int] = set()
    opened: list[int] = []
    for position, item in enumerate(items):
        for tag in _meant_tags(item) if isinstance(item, str) and "<" in item else ():
            if not tag["closes"]:
                opened.append(position)
            elif opened:
                inside.update(range(opened.pop() + 1, position))
    return inside


def tags_left_open(text: str) -> int:
    """How many more tags it opens than it closes."""
    return sum(-1 if tag["closes"] else 1 for tag in _meant_tags(text))


def _spans(text: str) -> list[tuple[int, int]]:
    """Tags nest. One that is never closed hides the rest, and a stray end hides all before it."""
    spans: list[tuple[int, int]] = []
    start = depth = 0
    for tag in _meant_tags(text):
        if not tag["closes"]:
            start, depth = start if depth else tag.start(), depth + 1
        elif not depth:
            spans = [(0, tag.end())]
        elif not (depth := depth - 1):
            spans.append((start, tag.end()))
    return [*spans, (start, len(text))] if depth else spans


def _meant_tags(text: str) -> Iterator[re.Match[str]]:
    """A tag in backticks is only being spoken of, unless the text has its counterpart too."""
    tags = list(_TAG.finditer(text))
    has_both = len({bool(tag["closes"]) for tag in tags}) == 2
    for tag in tags:
        is_quoted = text[tag.start() - 1 : tag.start()] == text[tag.end() : tag.end() + 1] == "`"
        if has_both or not is_quoted:
            yield tag
