"""Recognise, in a new note, the names that the project knows, whatever their letter case."""

import re

from graphlore.index import lexicon
from graphlore.index.journal import Writer
from graphlore.index.knowledge import is_written_up
from graphlore.index.memory import is_turn
from graphlore.log.event import Json
from graphlore.runtime.call import Call
from graphlore.text.names.common_words import is_common
from graphlore.text.names.entities import MAX_ENTITIES, MAX_WORDS
from graphlore.text.stopwords import STOP_WORDS
from graphlore.text.terms import terms

_CHARS_READ = 2000  # the log is locked meanwhile
_PASSAGES_A_NAMING = 3  # a word that is said more often than this for each naming is only a word
_WORD = re.compile(r"\w++(?:-\w++)*+")


def locate_known_names(call: Call, log: Writer, agent: str, links: Json, body: Json) -> Json:
    """Give where the known names stand in the text. Links hold numbers, and never words."""
    kind = body["kind"]
    is_note = kind != "commit" and not is_turn(kind, body.get("session"), body.get("speaker"))
    is_read = is_written_up(is_note, kind) and log.rules.reads_prose
    if not is_read or links.get("origin") == "imported":
        return {}
    owner = agent if links.get("private") else None  # a shared note must not betray a private name
    phrases = _phrases(body["text"][:_CHARS_READ])
    known = lexicon.names_among(log.db, phrases, owner)
    said = lexicon.passages_with(log.db, terms(" ".join(known)), owner)

    def is_a_name(key: str) -> bool:
        often = max((said.get(term, 0) for term in terms(key)), default=0)
        return " " in key or (not is_common(key) and often <= _PASSAGES_A_NAMING * known[key])

    spans = [list(phrases[key]) for key in known if is_a_name(key)]
    return {"names": spans[:MAX_ENTITIES]} if spans else {}


def _phrases(text: str) -> dict[str, tuple[int, int]]:
    """Each run of words that could be a name, by its key, with its start and end."""
    words = list(_WORD.finditer(text))
    return {
        text[first.start() : last.end()].casefold(): (first.start(), last.end())
        for place, first in enumerate(words)
        for last in words[place : place + MAX_WORDS]
        if STOP_WORDS.isdisjoint((first[0].lower(), last[0].lower()))
    }
