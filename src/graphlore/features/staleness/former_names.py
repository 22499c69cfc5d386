"""A question about a renamed file is also about its former names."""

import re
from collections.abc import Mapping, Sequence
from posixpath import basename
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from graphlore.checkout.renames import former_names, recent_renames
from graphlore.checkout.working_copy import Checkout
from graphlore.features.memory.brief import Brief
from graphlore.features.memory.recall import Recall
from graphlore.features.memory.show import Show
from graphlore.features.staleness.places import file_called
from graphlore.index import lexicon
from graphlore.index.memory import entity_id
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of
from graphlore.text.names.entities import entity_key, extract
from graphlore.util.validation import MAX_LIST_ENTRIES, EntityNames, Name

_MOST_FILES = 8
_QUERY_CHARS = 2000
_COULD_BE_A_PATH = re.compile(r"\w[./\\]\w")

Renamed = Mapping[str, Sequence[str]]  # by the name as it was asked


class Enclosure(BaseModel):
    model_config = ConfigDict(defer_build=True)

    renamed: dict[Name, EntityNames] = Field(max_length=_MOST_FILES)


def could_name_a_file(arguments: Any) -> bool:
    """Far cheaper than finding the names."""
    has_about = isinstance(arguments, Recall) and arguments.about
    return bool(has_about or _COULD_BE_A_PATH.search(_question(arguments), 0, _QUERY_CHARS))


def names_asked(arguments: Any) -> list[str]:
    about = arguments.about if isinstance(arguments, Recall) else ()
    text = _question(arguments)[:_QUERY_CHARS]
    told = extract(text) if _COULD_BE_A_PATH.search(text) else []
    return [*about, *(entity.name for entity in told if entity.kind == "file")][:_MOST_FILES]


def renamed_among(call: Call, checkout: Checkout, names: list[str]) -> Renamed:
    paths = {name: file_called(checkout, call.workspace.folder, name) for name in names}
    found = {name: former_names(checkout, path) for name, path in paths.items() if path}
    return {name: former + _alone(checkout, former) for name, former in found.items() if former}


def with_former_names(call: Call, arguments: Any, renamed: Renamed) -> Any:
    """Only with those that some memory uses: an unknown name makes any answer less likely."""
    names = [name for new, former in renamed.items() for name in (new, *former)]
    keys = {name: entity_id(entity_key(name)) for name in names}
    call.project.journal.refresh()
    with call.project.journal.reading() as db:
        known = lexicon.memories_with(db, keys.values(), call.agent)
    text, added = _question(arguments), []
    for new, former in renamed.items():
        if former := [name for name in former if keys[name] in known]:
            added += former
            spellings = [new] * (keys[new] in known) + former
            text = text.replace(
                new, spellings[0] if isinstance(arguments, Show) else " ".join(spellings)
            )
    if not added:
        return arguments
    if isinstance(arguments, Recall):
        about = (*added, *arguments.about)[:MAX_LIST_ENTRIES]
        return arguments.model_copy(update={"query": text, "about": about})
    return arguments.model_copy(update={"id" if isinstance(arguments, Show) else "focus": text})


def with_former_paths(call: Call, paths: Sequence[str]) -> list[str]:
    """For a hook: the files that a tool touches, and what they used to be called."""
    checkout = _followed(call)
    former = [former_names(checkout, path) for path in paths[:_MOST_FILES]] if checkout else []
    return [*paths, *(name for names in former for name in names)][:MAX_LIST_ENTRIES]


def with_new_names(call: Call, file_names: Sequence[str]) -> list[str]:
    """For a hook: the names of files to watch for, and what those files are called now."""
    names, checkout = set(file_names), _followed(call) if file_names else None
    for old, new in recent_renames(checkout) if checkout else ():
        if basename(old).casefold() in names:
            names.add(basename(new).casefold())
    return sorted(names)


def _followed(call: Call) -> Checkout | None:
    checkout = checkout_of(call)
    return checkout if checkout.is_in_git and call.workspace.settings.follow_git else None


def _alone(checkout: Checkout, paths: list[str]) -> list[str]:
    """A memory may have called a file by its name alone."""
    names = (basename(path) for path in paths if "/" in path)
    return [name for name in names if not checkout.repository.tracked_as(name)]


def _question(arguments: Any) -> str:
    match arguments:
        case Recall(query=text) | Show(id=text) | Brief(focus=str(text)):
            return text
    return ""
