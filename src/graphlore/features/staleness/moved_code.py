"""Find anchored code that is no longer at its path."""

from contextlib import suppress
from typing import NamedTuple

from graphlore.checkout.renames import present_name
from graphlore.checkout.repository import Unknown, split_fields
from graphlore.checkout.working_copy import Checkout
from graphlore.features.staleness.anchor import Place
from graphlore.features.staleness.places import definitions_of, hash_at

_MOST_HASHED = 500  # files, in looking for one that git saw no rename of


class Location(NamedTuple):
    path: str | None = None
    is_known: bool = True  # else this clone lacks the history to tell a move from a deletion
    is_checked_out: bool = True


def locate(checkout: Checkout, place: Place, commit: str | None) -> Location:
    """Where the code is now. `commit` is the one at which it was still in its place."""
    if folder := checkout.submodule_of(place.path):
        return _in_submodule(checkout, folder, place, commit)
    is_known = True
    if checkout.digest(place.path) is None:
        if checkout.repository.is_left_out(place.path):
            return Location(is_checked_out=False)
        try:
            renamed = present_name(checkout, place.path, commit)
            if renamed and hash_at(checkout, renamed, place.symbol):
                return Location(renamed)
        except Unknown:
            is_known = False
    if place.symbol:
        return _symbols_new_file(checkout, place, place.symbol, commit, is_known)
    copy = _copy_of(checkout, place, commit)
    return Location(copy, is_known or copy is not None)


def _in_submodule(checkout: Checkout, folder: str, place: Place, commit: str | None) -> Location:
    if (inner := checkout.submodule(folder)) is None:
        return Location(is_checked_out=False)
    pinned = commit and checkout.repository.line("rev-parse", "--verify", f"{commit}:{folder}")
    within = place.model_copy(update={"path": place.path.removeprefix(f"{folder}/")})
    found = locate(inner, within, pinned)
    return found._replace(path=found.path and f"{folder}/{found.path}")


def _copy_of(checkout: Checkout, place: Place, commit: str | None) -> str | None:
    """A new file with the same content, for a move that git did not record as a rename."""
    repository, name = checkout.repository, place.path.rpartition("/")[2]
    added = "diff", "-z", "--name-only", "--no-renames", "--diff-filter=A"
    listed = repository.git(*added, commit, "--") if commit else None
    new = repository.fields("ls-files", "-z") if listed is None else split_fields(listed)
    alike = [p for p in new + repository.untracked() if p.endswith(name.rpartition(".")[2])]
    alike.sort(key=lambda path: not path.endswith(name))
    return next((p for p in alike[:_MOST_HASHED] if checkout.digest(p) == place.hash), None)


def _symbols_new_file(
    checkout: Checkout, place: Place, symbol: str, commit: str | None, is_known: bool
) -> Location:
    """The file that a symbol moved to.

    One that already had that name at `commit` does not count.
    """
    repository = checkout.repository
    paths = [path for path, name in definitions_of(checkout, symbol) if name == symbol]
    same = [path for path in paths if hash_at(checkout, path, symbol) == place.hash]
    if same or not (paths and commit):
        return Location(same[0] if same else None)
    if not repository.has(commit):
        return Location(is_known=is_known and not repository.is_shallow)
    with suppress(Unknown):
        word = symbol.rpartition(".")[2]
        return Location(next((p for p in paths if not _had(checkout, commit, p, word)), None))
    return Location(is_known=False)


def _had(checkout: Checkout, commit: str, path: str, word: str) -> bool:
    """Whether the file held the word at that commit. Raises Unknown."""
    repository = checkout.repository
    if not repository.git_or_raise("ls-tree", commit, "--", path):
        return False
    repository.git_or_raise(
        "cat-file", "-e", f"{commit}:{path}"
    )  # grep fails alike for no file and no match
    return repository.git("grep", "-q", "-w", "-F", "-e", word, commit, "--", path) is not None
