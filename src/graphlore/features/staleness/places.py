"""Work out which files and symbols a memory is about."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from graphlore.checkout.languages import language_of
from graphlore.checkout.source import digest_of
from graphlore.checkout.working_copy import Checkout
from graphlore.features.staleness.anchor import MAX_PLACES, Place
from graphlore.text.names.entities import extract
from graphlore.text.names.shapes import is_identifier, kind_of, without_location

_TEXT_CHARS = 4000
_MOST_PARSED = 30  # files, in looking for one name
_MOST_SEARCHES = 5
_IN_A_FILE = re.compile(r"(.+\.\w+)(?:::?|#)([^\W\d][\w.:]*)")
_KEYWORDS = "def|class|function|func|fn|struct|enum|trait|interface|type|const|let|var|record"
_BEFORE_A_NAME = rf"(?:\b(?:{_KEYWORDS})|\)) +"
_COULD_DEFINE = _BEFORE_A_NAME + r"{word}\b|\b{word} *[(<=:]"


def places_of(checkout: Checkout, folder: Path, about: Sequence[str], text: str) -> list[Place]:
    """The places that `about` names, or else those in the text. A symbol replaces its file."""
    entities = extract(text[:_TEXT_CHARS])
    told = [entity.name for entity in entities if entity.kind in ("file", "symbol", "error")]
    names = _Names(checkout, folder)
    found = names.places(about, near=told, may_search=True) or names.places(told)
    if not found:
        return []
    ignored = checkout.ignored()
    kept = (
        place_at(checkout, path, symbol)
        for path, symbol in found[:MAX_PLACES]
        if not (ignored.has(path) or checkout.git_ignores(path))
    )
    return list(filter(None, kept))


def file_called(checkout: Checkout, folder: Path, name: str) -> str | None:
    """Find a file by its path, or by its name alone if no other file has that name."""
    name = without_location(name)
    if path := checkout.path_of(name, folder):
        return path
    if "/" not in name and kind_of(name) == "file":
        paths = checkout.repository.tracked_as(name) or [
            prefix + path
            for prefix, repository in checkout.repositories()
            for path in repository.tracked_as(name)
        ]
        return paths[0] if len(paths) == 1 else None
    return None


def place_at(checkout: Checkout, path: str, symbol: str | None) -> Place | None:
    try:
        return Place(path=path, symbol=symbol, hash=hash_at(checkout, path, symbol) or "")
    except ValidationError:  # it is not there, or its name cannot be kept
        return None


def hash_at(checkout: Checkout, path: str, symbol: str | None) -> str | None:
    """The hash of a file, or of all the definitions of a name in it. None if there is none."""
    digest = checkout.digest(path)
    if symbol is None or digest is None:
        return digest

    def of_definitions() -> str | None:
        named = (each for each in checkout.symbols(path) if each.name == symbol)
        digests = [each.digest for each in named if each.kind != "impl"]
        return digest_of(" ".join(digests).encode()) if digests else None

    found: str | None = checkout.cache.get(("hash", path, symbol), digest, of_definitions)
    return found


def definitions_of(checkout: Checkout, name: str) -> Iterator[tuple[str, str]]:
    """Where the checkout defines a name: each path, with the symbol's full name."""
    word = name.rpartition(".")[2]
    grep = "grep", "-z", "-l", "-I", "-w", "-F", "--no-color", "--untracked", "-e", word
    found = (
        prefix + path for prefix, each in checkout.repositories() for path in each.fields(*grep)
    )
    paths = list(filter(language_of, found))
    if len(paths) > _MOST_PARSED:
        paths = _holding(checkout, paths, rf"{_BEFORE_A_NAME}{re.escape(word)}\b")
    elif kind_of(name) != "symbol":  # a plain word is in many comments, and parsing is slow
        paths = _holding(checkout, paths, _COULD_DEFINE.format(word=re.escape(word)))
    return _defined_in(checkout, paths[:_MOST_PARSED], name)


def _holding(checkout: Checkout, paths: list[str], pattern: str) -> list[str]:
    search = re.compile(pattern.encode()).search
    sources = filter(None, map(checkout.source, paths))
    return [source.path for source in sources if search(source.data)]


class _Names:
    def __init__(self, checkout: Checkout, folder: Path) -> None:
        self._checkout = checkout
        self._folder = folder

    def places(
        self, names: Sequence[str], near: Sequence[str] = (), may_search: bool = False
    ) -> list[tuple[str, str | None]]:
        files, symbols, words = [], list[tuple[str, str]](), []
        for name in (name.strip("` ").removesuffix("()") for name in names):
            if path := self._file(name):
                files.append(path)
            elif (both := _IN_A_FILE.fullmatch(name)) and (path := self._file(both[1])):
                files.append(path)
                symbols += _defined_in(self._checkout, [path], both[2].replace("::", "."))
            elif is_identifier(name) and kind_of(name) != "file":
                words.append(name.replace("::", "."))
        nearby = list(filter(None, map(self._file, near))) if words and not files else []
        for number, word in enumerate(words):
            found = list(_defined_in(self._checkout, files or nearby, word))
            # Beside a file, a plain word is more likely a topic than a symbol elsewhere.
            if (
                not found
                and may_search
                and number < _MOST_SEARCHES
                and (kind_of(word) or not files)
            ):
                found = self._only_definition(word)
            symbols += found
        narrowed = {path for path, _ in symbols}
        whole = [(path, None) for path in files if path not in narrowed]
        return list(dict.fromkeys([*symbols, *whole]))

    def _file(self, name: str) -> str | None:
        return file_called(self._checkout, self._folder, name)

    def _only_definition(self, word: str) -> list[tuple[str, str]]:
        checkout = self._checkout

        @cache
        def search() -> list[tuple[str, str]]:
            found = list(islice(definitions_of(checkout, word), 2))
            return found if len(found) == 1 else []

        if kind_of(word) == "symbol":
            return search()
        # A plain word is usually a topic that recurs, so cache that nothing defines it.
        key, stamp = ("defines", digest_of(word.encode())), checkout.repository.index_stamp()
        return search() if checkout.cache.get(key, stamp, lambda: bool(search())) else []


def _defined_in(checkout: Checkout, paths: Sequence[str], name: str) -> Iterator[tuple[str, str]]:
    """The symbols of this name in these files. `auth.login` may also be `login` in auth.py."""
    for path in filter(language_of, paths):
        module = path.rpartition("/")[2].partition(".")[0]
        inner = name.rpartition(f"{module}.")[2]
        symbols = checkout.symbols(path)
        names = [each.name for each in symbols if each.is_called(name) or each.name == inner]
        yield from ((path, each) for each in ([name] if name in names else dict.fromkeys(names)))
