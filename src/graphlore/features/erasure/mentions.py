"""Test whether a text names an entity, in any of the ways that a name can be escaped."""

import base64
import html
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from graphlore.log.event import Event
from graphlore.text.names.entities import entity_key
from graphlore.text.unicode import nfkc

# A letter or digit of a script that puts spaces between words. Thai, CJK and Hangul are not.
_LETTER = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff]"
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Graphlore writes these. A repository's name would otherwise match every memory made in it.
_GENERATED_FIELDS = {
    "anchor": ("repository",),
    "found_in": ("repository", "format"),
    "foreign": ("project",),
    "meta": ("captured",),
}
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-3][0-7]{2})|(.))")
_CONTROLS = dict(zip("nrtbfve", "\n\r\t\b\f\v\x1b", strict=True))
_MOST_LAYERS = 3  # such as a URL in JSON in JSON
_AFTER_FLAG = r"(?<=(?<![\w-])-[a-z])"  # as in `sshpass -pNAME`
# A shorter name would be found in these ways by chance.
_SHORTEST_AFTER_FLAG, _SHORTEST_WITHIN, _SHORTEST_IN_BASE64 = 4, 3, 6
# A line that lacks a word can hold it only in another spelling: not in ASCII, or escaped.
_OTHER_SPELLINGS = rb"[\x80-\xff]|\\[ux0-3]|%[0-9a-f]{2}|&#"


class Mention:
    """A whole word or phrase, in any case, as it stands or with its escapes undone. So `C` is in
    neither `Code` nor `C++`, and `Ann Lee` is in `to=Ann%20Lee`."""

    def __init__(self, name: str) -> None:
        key = _plain(entity_key(name))
        before = rf"(?<!{_LETTER})" if re.match(_LETTER, key[0]) else ""
        if before and len(key) >= _SHORTEST_AFTER_FLAG:
            before = f"(?:{before}|{_AFTER_FLAG})"
        after = rf"(?!{_LETTER}|\+\+|#(?!\w))" if re.match(_LETTER, key[-1]) else ""
        self._whole = re.compile(before + r"(?:\s+|\+)".join(map(re.escape, key.split())) + after)
        words, encoded = re.findall(r"[^\W_]+", key), _in_base64(name)
        within = [r"[\W_]{0,3}".join(words)] if len("".join(words)) >= _SHORTEST_WITHIN else []
        self._within = re.compile("|".join([*within, *encoded]) or "(?!)")
        longest = max(re.findall("[a-z0-9]*", key), key=len)
        spellings = "|".join([longest, *encoded]).encode()
        self.clue = re.compile(spellings + b"|" + _OTHER_SPELLINGS, re.IGNORECASE)

    def is_in(self, value: Any) -> bool:
        return any(map(self._whole.search, _readings(value)))

    def is_hidden_in(self, value: Any) -> bool:
        """Whether it occurs inside a longer word, with other punctuation, or in Base64. That may
        be chance, so such a match is reported and not erased."""
        return any(map(self._within.search, _readings(value)))


def said_in(event: Event) -> list[Any]:
    """The parts of an event that someone wrote."""
    said = dict(event.body or {})
    for part in _GENERATED_FIELDS.keys() & said:
        if isinstance(said[part], dict):
            said[part] = {k: v for k, v in said[part].items() if k not in _GENERATED_FIELDS[part]}
    said.update(salt=None, kind=None)
    return [said, *_names_and_numbers(said.get("meta"))]


def _readings(value: Any) -> Iterator[str]:
    for text in _texts(value):
        yield _plain(text)
        for _ in range(_MOST_LAYERS):
            if text == (text := _unescaped(text)):
                break
            yield _plain(text)


def _unescaped(text: str) -> str:
    """Undo one layer of backslash escapes, percent encoding and HTML character references."""
    text = unquote(_ESCAPE.sub(_escaped, text))
    if not text.isascii():  # JSON spells a rare character as two surrogates
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    with suppress(ValueError):  # a reference with thousands of digits
        return html.unescape(text)
    return text


def _escaped(escape: re.Match[str]) -> str:
    """A byte is left to `unquote`, which joins it with the others of its character."""
    unit, byte, octal, other = escape.groups()
    if unit:
        return chr(int(unit, 16))
    if other:
        return _CONTROLS.get(other, other)
    return f"%{byte or format(int(octal, 8), '02x')}"


def _in_base64(name: str) -> list[str]:
    """A pattern for each of the three ways in which it can fall across Base64's groups."""
    data = name.encode(errors="replace")
    if len(data) < _SHORTEST_IN_BASE64:
        return []
    shifted = (base64.b64encode(bytes(shift) + data).decode().lower() for shift in range(3))
    return [
        re.escape(text[(shift * 4 + 2) // 3 : (shift + len(data)) * 4 // 3])
        for shift, text in enumerate(shifted)
    ]


def _plain(text: str) -> str:
    text = _COLOURS.sub("", text)
    return (text.lower() if text.isascii() else nfkc(nfkc(text).casefold())).replace("\\", "/")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _names_and_numbers(meta: Any) -> Iterator[str]:
    """In `meta` alone, the fields' names and the numbers are the writer's words too."""
    if type(meta) is int:
        yield str(meta)
    if isinstance(meta, dict):
        yield from meta
        meta = list(meta.values())
    for item in meta if isinstance(meta, list) else ():
        yield from _names_and_numbers(item)
