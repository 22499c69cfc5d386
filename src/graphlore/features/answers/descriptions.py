"""Find the code that plain words describe, as "the csv export" does `src/export/csv.rs`."""

import re
from collections import Counter
from collections.abc import Iterator
from posixpath import basename, dirname
from typing import NamedTuple

from graphlore.checkout.languages import language_of
from graphlore.checkout.symbols import Symbol
from graphlore.checkout.working_copy import Checkout
from graphlore.features.answers.questions import Topic
from graphlore.text.terms import STOP_TERMS, terms

_MOST_WORDS = 6
_MOST_PARSED = 60
_ONLY_OF_CODE = ("tests", "dependents", "dependencies")
_STAND_FOR_THEIR_FOLDER = ("__init__", "mod", "index")
_TEST = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|testdata)/|(?:^|/)test_[^/]*$"
    r"|(?:^|[/._-])(?:test|spec)s?\.\w+$|[a-z]Tests?\.\w+$"
)
_FOLDER, _SOURCE_FILE, _PART_OF_A_NAME, _SYMBOL, _OTHER_FILE = range(5)  # the likeliest first


class Match(NamedTuple):
    path: str
    symbol: Symbol | None = None


class _Candidate(NamedTuple):
    match: Match
    words: set[str]  # of the description, that it has
    rank: tuple[int, int]  # among those with as many; the lowest is best


def is_a_test(path: str) -> bool:
    return _TEST.search(path) is not None


def name_terms(name: str) -> set[str]:
    """The stems of the words in an identifier or a path. "Timer" and "timing" share theirs."""
    spaced = re.sub(r"[\W_]+|(?<=[a-z\d])(?=[A-Z])", " ", name)
    stems = {term for word in spaced.split() for term in terms(word.lower())[:1]} - STOP_TERMS
    return {re.sub(r"(?<=...)er?$", "", stem) for stem in stems}


def file_terms(path: str) -> set[str]:
    """Those of a file's own name, without its extension."""
    stem = basename(path).lstrip(".").partition(".")[0]
    return name_terms(basename(dirname(path)) if stem in _STAND_FOR_THEIR_FOLDER else stem)


def described(checkout: Checkout, description: str, topic: Topic) -> list[Match]:
    """The files and symbols whose names and paths have the most of its words.

    Its last word must be among them, since that says what is meant: "command line flags" are not
    a command line.
    """
    wanted, head = name_terms(description), name_terms(description.rpartition(" ")[2])
    if not 0 < len(wanted) <= _MOST_WORDS:
        return []
    candidates = [*_paths(checkout, wanted, topic), *_symbols(checkout, wanted)]
    ranked = sorted(
        (each for each in candidates if head <= each.words),
        key=lambda each: (-len(each.words), each.rank, each.match.path),
    )
    allowed = set(checkout.ignored().without(list({each.match.path for each in ranked})))
    ranked = [each for each in ranked if each.match.path in allowed]
    return [each.match for each in ranked if len(each.words) == len(ranked[0].words)]


def _paths(checkout: Checkout, wanted: set[str], topic: Topic) -> Iterator[_Candidate]:
    """Those whose name is half of the words or more.

    To say where something is, it is enough that no other source file has one of the words.
    """
    with_folders = topic in ("authors", "latest")
    holds_a_word = re.compile(_any_of(wanted), re.IGNORECASE).search
    paths = [p for p in checkout.repository.tracked() if holds_a_word(p) and not is_a_test(p)]
    folders = {f"{dirname(path)}/" for path in paths if with_folders and "/" in path}
    names = {path: file_terms(path.rstrip("/")) for path in [*paths, *folders]}
    users = Counter(word for path in filter(language_of, paths) for word in names[path])
    for path, own in names.items():
        found = wanted & (own | name_terms(dirname(path)))
        is_whole = bool(own) and own <= wanted and 2 * len(found) >= len(wanted)
        if path in folders:
            yield from [_Candidate(Match(path), found, (_FOLDER, len(path)))] * is_whole
        elif not language_of(path):
            is_whole = is_whole and topic not in _ONLY_OF_CODE
            yield from [_Candidate(Match(path), found, (_OTHER_FILE, len(path)))] * is_whole
        elif is_whole or (topic == "definition" and any(users[w] == 1 for w in own & wanted)):
            sort = _SOURCE_FILE if is_whole else _PART_OF_A_NAME
            yield _Candidate(Match(path), found, (sort, -len(checkout.symbols(path))))


def _symbols(checkout: Checkout, wanted: set[str]) -> Iterator[_Candidate]:
    """Those that have two of the words and at least half, or whose name is the only word."""
    word = _any_of(wanted)
    pattern = f"({word})[A-Za-z_]*({word})" if len(wanted) > 1 else word
    holding = checkout.repository.fields("grep", "-lziEI", "--no-color", "-e", pattern, "--")
    for path in [p for p in holding if language_of(p) and not is_a_test(p)][:_MOST_PARSED]:
        for symbol in checkout.symbols(path):
            own = name_terms(symbol.short_name)
            is_code = symbol.kind != "impl" and "test" not in name_terms(symbol.name)
            if is_code and (len(own & wanted) > 1 or (own == wanted and "." not in symbol.name)):
                found = wanted & (name_terms(symbol.name) | file_terms(path))
                if 2 * len(found) >= len(wanted):
                    yield _Candidate(Match(path, symbol), found, (_SYMBOL, len(own - wanted)))


def _any_of(stems: set[str]) -> str:
    """A pattern for git and Python. The stem of "retry" is "retri", so a last i is left off."""
    plain = (re.sub(r"\W", ".", stem[:-1] if stem[3:].endswith("i") else stem) for stem in stems)
    return "|".join(sorted(plain))
