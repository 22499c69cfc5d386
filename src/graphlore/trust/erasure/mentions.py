"""Whether something names an entity."""

import re
from collections.abc import Iterator
from typing import Any

from graphlore.log.event import Event
from graphlore.text.entities import entity_key
from graphlore.text.normal import nfkc

# A letter or digit of a script that puts spaces between words. Thai, CJK and Hangul are not.
_LETTER = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff]"
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Nobody said these, and a repository's name would match every memory that was made in it.
_OURS = {
    "anchor": ("repository",),
    "found_in": ("repository", "format"),
    "foreign": ("project",),
    "meta": ("captured",),
}


class Mention:
    """A whole word or phrase, in any case. So `C` is in neither `Code` nor `C++`."""

    def __init__(self, name: str) -> None:
        key = _plain(entity_key(name))
        before = rf"(?<!{_LETTER})" if re.match(_LETTER, key[0]) else ""
        after = rf"(?!{_LETTER}|\+\+|#(?!\w))" if re.match(_LETTER, key[-1]) else ""
        self._pattern = re.compile(before + r"\s+".join(map(re.escape, key.split())) + after)
        longest = max(re.findall("[a-z0-9]*", key), key=len).encode()
        # A line that lacks the word can hold it only in another spelling, which is not ASCII.
        self.clue = re.compile(longest + rb"|[\x80-\xff]|\\u", re.IGNORECASE)

    def is_in(self, value: Any) -> bool:
        return any(self._pattern.search(_plain(text)) for text in _texts(value))

    def is_in_event(self, event: Event) -> bool:
        said = dict(event.body or {})
        for part in _OURS.keys() & said:
            if isinstance(said[part], dict):
                said[part] = {k: v for k, v in said[part].items() if k not in _OURS[part]}
        said.update(salt=None, kind=None)
        return self.is_in(said) or self.is_in(list(_names(said.get("meta"))))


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


def _names(meta: Any) -> Iterator[str]:
    """In `meta` alone, the fields' names are the writer's words too."""
    if isinstance(meta, dict):
        yield from meta
        meta = list(meta.values())
    for item in meta if isinstance(meta, list) else ():
        yield from _names(item)
