"""Word a question with each of the names that a user has merged."""

import re
from collections.abc import Sequence
from sqlite3 import Connection

from graphlore.index import aliases
from graphlore.index.memory import entity_id
from graphlore.store.contract import View
from graphlore.text.names.entities import candidates, entity_key
from graphlore.text.question_shape import MAX_QUESTION_CHARS

_MOST = 4  # each costs a search


def other_wordings(
    db: Connection, text: str, about: Sequence[str], view: View
) -> list[tuple[str, list[str]]]:
    """The text and its `about` again, each time with one name in place of another."""
    if not aliases.has_any(db):
        return []
    in_text = candidates(text) if len(text) <= MAX_QUESTION_CHARS else []
    keys = [*map(entity_key, about), *in_text]
    merged = aliases.of(
        db, map(entity_id, keys), view.agent, view.known_at or max(view.as_of, view.now)
    )
    wordings = []
    for key in sorted(merged, key=len, reverse=True):
        if any(key != longer and f" {key} " in f" {longer} " for longer in merged):
            continue  # "Dana" in "Dana Whitfield"
        spelt = re.compile(rf"(?<!\w){re.escape(key)}(?!\w)", re.IGNORECASE)
        for name in merged[key].values():
            names = [name if entity_id(entity_key(each)) == key else each for each in about]
            wordings.append((name.join(spelt.split(text)), names))
    return wordings[:_MOST]
