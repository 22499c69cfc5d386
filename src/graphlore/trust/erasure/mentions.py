"""Whether something names an entity."""

import re
from collections.abc import Iterator
from typing import Any

from graphlore.log.event import Event
from graphlore.projection.memory import Memory, entity_id
from graphlore.text.entities import entity_key, named
from graphlore.text.normal import nfkc

# A letter or digit of a script that puts spaces between words. Thai, CJK and Hangul are not.
_LETTER = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff]"
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_NOT_SAID = ("salt", "kind")


class Mention:
    """A whole word or phrase, in any case. So `C` is in neither `Code` nor `C++`."""

    def __init__(self, name: str) -> None:
        self._entity = entity_id(named(name).key)
        key = _plain(entity_key(name))
        before = rf"(?<!{_LETTER})" if re.match(_LETTER, key[0]) else ""
        after = rf"(?!{_LETTER}|\+\+|#(?!\w))" if re.match(_LETTER, key[-1]) else ""
        self._pattern = re.compile(before + r"\s+".join(map(re.escape, key.split())) + after)

    def is_in(self, value: Any) -> bool:
        return any(self._pattern.search(_plain(text)) for text in _texts(value))

    def is_in_event(self, event: Event) -> bool:
        said = (value for name, value in (event.body or {}).items() if name not in _NOT_SAID)
        memory = Memory.of(event)
        about = memory.body.get("about", ()) if memory else ()
        return self.is_in(list(said)) or any(entity_id(named(a).key) == self._entity for a in about)


def _plain(text: str) -> str:
    text = _COLOURS.sub("", text)
    return (text.lower() if text.isascii() else nfkc(nfkc(text).casefold())).replace("\\", "/")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value
