"""Reads JSON that may have comments and trailing commas, and changes only what differs in it."""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]++|\\.)*+(?:"|\\?\Z)'
_COMMENT = re.compile(rf"(?s)({_STRING})|//[^\n]*+|/\*.*?(?:\*/|(\Z))")
_TRAILING_COMMA = re.compile(rf"(?s)({_STRING}|[\[{{]\s*+,)|,(?=\s*+[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*+")
_DECODER = json.JSONDecoder()


def loads(text: str, strict: bool = False) -> Any:
    """Raises ValueError, also for a key that is there twice. No text is an empty object."""
    plain = text if strict else _TRAILING_COMMA.sub(_blank, _without_comments(text))
    return json.loads(plain if plain.strip() else "{}", object_pairs_hook=_without_repeats)


def has_comments(text: str) -> bool:
    return _without_comments(text) != text


def updated(text: str, new: Any) -> str:
    """The text with `new` as its value. Comments stay, and so does the layout of the rest."""
    if not _without_comments(text).strip():
        text += "\n" * (text[-1:] not in "\n") + "{}\n"
    editor = _Editor(text)
    start, end = len(editor.plain) - len(editor.plain.lstrip()), len(editor.plain.rstrip())
    return text[:start] + editor.value(start, end, loads(text), new, "") + text[end:]


class _Member(NamedTuple):
    key: str | int
    gap: str  # the space and the comments before it
    start: int
    value_start: int
    end: int


class _Editor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.uncommented = _without_comments(text)  # all three have the same offsets
        self.plain = _TRAILING_COMMA.sub(_blank, self.uncommented)
        indent = re.search(r"\n([ \t]+)\S", self.plain)
        self.step = indent[1] if indent else "  "

    def value(self, start: int, end: int, old: Any, new: Any, margin: str | None) -> str:
        """Rewrite one value. `margin` is its line's indent, or None if it shares the line."""
        if old == new:
            return self.text[start:end]
        if type(old) is not type(new) or not isinstance(new, dict | list):
            return self._dumps(new, margin)
        members = self._members(start, end)
        last = members[-1].end if members else start + 1
        kept, added = _matched(old, new)
        inner = None if margin is None else margin + self.step
        items, comments = [], ""
        for member in members:
            _, newline, indent = member.gap.rpartition("\n")
            inner = indent if newline and not indent.strip() else None
            gap = _joined(comments, member.gap)
            if member.key in kept:
                was, now = old[member.key], kept[member.key]
                body = self.value(member.value_start, member.end, was, now, inner)
                items.append(gap + self.text[member.start : member.value_start] + body)
            comments = "" if member.key in kept else gap.rstrip()
        tail = _joined(comments, self._gap(last, end - 1))
        for label, value in added:
            gap = " " * bool(items) if inner is None else f"\n{inner}"
            comments, tail = tail.rstrip(), tail[len(tail.rstrip()) :]
            if not items and inner is not None and "\n" not in tail:
                tail = f"\n{margin}"
            items.append(_joined(comments, gap) + label + self._dumps(value, inner))
        comma = "," * bool(items and "," in self.uncommented[last : end - 1])
        inside = ",".join(items) + comma + tail
        return self.text[start] + (inside if inside.strip() else "") + self.text[end - 1]

    def _members(self, start: int, end: int) -> list[_Member]:
        members: list[_Member] = []
        position = start + 1
        while (first := self._next(position)) < end - 1:
            key, value_start = len(members), first
            if self.text[start] == "{":
                key, after_key = _DECODER.raw_decode(self.plain, first)
                value_start = self._next(after_key)
            gap, position = self._gap(position, first), self._end_of(value_start)
            members.append(_Member(key, gap, first, value_start, position))
        return members

    def _next(self, position: int) -> int:
        between = _BETWEEN.match(self.plain, position)
        return between.end() if between else position

    def _end_of(self, value_start: int) -> int:
        return _DECODER.raw_decode(self.plain, value_start)[1]

    def _gap(self, start: int, end: int) -> str:
        """The text between two members, without their comma."""
        comma = self.uncommented.find(",", start, end)
        if comma < 0:
            return self.text[start:end]
        return self.text[start:comma] + self.text[comma + 1 : end]

    def _dumps(self, value: Any, margin: str | None) -> str:
        text = json.dumps(value, indent=None if margin is None else self.step, ensure_ascii=False)
        text = text.encode(errors="backslashreplace").decode()  # half an emoji stays an escape
        return text.replace("\n", f"\n{margin}")


def _matched(old: Any, new: Any) -> tuple[dict[Any, Any], list[tuple[str, Any]]]:
    """The new value of each member that stays, and the label and value of each that is added."""
    if isinstance(old, dict):
        added = [(f"{json.dumps(key)}: ", value) for key, value in new.items() if key not in old]
        return {key: new[key] for key in old if key in new}, added
    kept: dict[Any, Any] = {}
    for position, value in enumerate(old):
        if len(kept) < len(new) and (value == new[len(kept)] or len(old) == len(new)):
            kept[position] = new[len(kept)]
    return kept, [("", value) for value in new[len(kept) :]]


def _joined(comments: str, gap: str) -> str:
    """A comment may run to the end of its line, so what follows it needs a new one."""
    return comments + "\n" * bool(comments and not gap.startswith("\n")) + gap


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda found: found[0] if found[2] == "" else _blank(found), text)


def _blank(found: re.Match[str]) -> str:
    return found[1] or re.sub(r"[^\n]", " ", found[0])


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("it has a key twice, and writing it again would lose one")
    return members
