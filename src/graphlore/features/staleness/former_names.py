"""Find the memories about a renamed file, by also asking for its former names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from posixpath import basename
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from graphlore.checkout.renames import former_names, recent_renames
from graphlore.checkout.working_copy import Checkout
from graphlore.features.staleness import tables
from graphlore.features.staleness.places import file_called
from graphlore.index import lexicon
from graphlore.index.memory import entity_id
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of
from graphlore.runtime.extension import Proceed
from graphlore.text.names.entities import entity_key, extract
from graphlore.util.database import retry_after_damage
from graphlore.util.validation import MAX_LIST_ENTRIES, EntityNames, Name

_MOST_FILES = 8
_QUERY_CHARS = 2000
_COULD_BE_A_PATH = re.compile(r"\w[./\\]\w")

A = TypeVar("A")
Renamed = Mapping[str, Sequence[str]]  # by the name as it was asked


class _Enclosed(BaseModel):
    model_config = ConfigDict(defer_build=True)

    renamed: dict[Name, EntityNames] = Field(max_length=_MOST_FILES)


@dataclass(frozen=True)
class FormerNames:
    """Wraps a verb, and adds to its question the former names of the files that it names."""

    field: str  # the argument that holds the question
    takes_one_name: bool = False

    def __call__(self, call: Call, proceed: Proceed, arguments: Any) -> Reply:
        text, about = getattr(arguments, self.field) or "", getattr(arguments, "about", ())
        renamed: Renamed | None = None
        if not call.is_beside_the_agent:
            renamed = sent_by_client(call) if call.workspace.settings.follow_git else None
        elif checkout := followed_checkout(call):
            if not call.has_log:
                call.enclosed["renamed"] = _renamed_files(call, checkout, text, about)
            elif (about or _COULD_BE_A_PATH.search(text, 0, _QUERY_CHARS)) and _has_anchors(call):
                renamed = _renamed_files(call, checkout, text, about)
        call.state(_originals).append(arguments)
        return proceed(self._rewritten(call, arguments, renamed) if renamed else arguments)

    def _rewritten(self, call: Call, arguments: Any, renamed: Renamed) -> Any:
        """Add only names that some memory uses, since an unknown one lowers the confidence."""
        names = [name for new, former in renamed.items() for name in (new, *former)]
        keys = {name: entity_id(entity_key(name)) for name in names}
        call.project.journal.refresh()
        with call.project.journal.reading() as db:
            known = lexicon.memories_with(db, keys.values(), call.agent)
        text, added = getattr(arguments, self.field) or "", []
        for new, former in renamed.items():
            if former := [name for name in former if keys[name] in known]:
                added += former
                spellings = [new] * (keys[new] in known) + former
                text = text.replace(
                    new, spellings[0] if self.takes_one_name else " ".join(spellings)
                )
        if not added:
            return arguments
        changes: dict[str, Any] = {self.field: text}
        if hasattr(arguments, "about"):
            changes["about"] = (*added, *arguments.about)[:MAX_LIST_ENTRIES]
        return arguments.model_copy(update=changes)


def _originals(call: Call) -> list[Any]:
    return []


def as_asked(call: Call, arguments: A) -> A:
    """The arguments as they were before former names were put in."""
    return next(iter(call.state(_originals)), arguments)


def sent_by_client(call: Call) -> Renamed | None:
    """The renames that a team server's client found. None if it has no repository to look in."""
    try:
        return _Enclosed.model_validate(call.enclosed).renamed
    except ValidationError:
        return None


def with_former_paths(call: Call, paths: Sequence[str]) -> list[str]:
    """For a hook: the files that a tool touches, and what they used to be called."""
    checkout = followed_checkout(call)
    former = [former_names(checkout, path) for path in paths[:_MOST_FILES]] if checkout else []
    return [*paths, *(name for names in former for name in names)][:MAX_LIST_ENTRIES]


def with_new_names(call: Call, file_names: Sequence[str]) -> list[str]:
    """For a hook: the names of files to watch for, and what those files are called now."""
    names, checkout = set(file_names), followed_checkout(call) if file_names else None
    for old, new in recent_renames(checkout) if checkout else ():
        if basename(old).casefold() in names:
            names.add(basename(new).casefold())
    return sorted(names)


def followed_checkout(call: Call) -> Checkout | None:
    checkout = checkout_of(call)
    return checkout if checkout.is_in_git and call.workspace.settings.follow_git else None


def _base_names(checkout: Checkout, paths: list[str]) -> list[str]:
    """The former file names without folders, unless another file has such a name."""
    names = (basename(path) for path in paths if "/" in path)
    return [name for name in names if not checkout.repository.tracked_as(name)]


def _renamed_files(call: Call, checkout: Checkout, text: str, about: Sequence[str]) -> Renamed:
    text = text[:_QUERY_CHARS]
    mentioned = extract(text) if _COULD_BE_A_PATH.search(text) else []
    names = [*about, *(each.name for each in mentioned if each.kind == "file")][:_MOST_FILES]
    paths = {name: file_called(checkout, call.workspace.folder, name) for name in names}
    found = {name: former_names(checkout, path) for name, path in paths.items() if path}
    return {
        name: former + _base_names(checkout, former) for name, former in found.items() if former
    }


def _has_anchors(call: Call) -> bool:
    def look() -> bool:
        call.project.journal.refresh()
        with call.project.journal.reading() as db:
            return bool(tables.anchored_after(db, "", 1))

    return retry_after_damage(look)
