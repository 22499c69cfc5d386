"""Find the code that plain words describe, as "the csv export" does `src/export/csv.rs`."""

import re
from collections import Counter
from collections.abc import Iterator
from posixpath import basename, dirname
from typing import NamedTuple

from graphlore.checkout.comments import Comments
from graphlore.checkout.languages import language_of
from graphlore.checkout.symbols import Symbol
from graphlore.checkout.working_copy import Checkout
from graphlore.features.answers.questions import Topic
from graphlore.text.terms import STOP_TERMS, terms

_MOST_WORDS = 6
_MOST_PARSED = 60
_ONLY_OF_CODE = ("tests", "dependents", "dependencies")
_ASK_FOR_CODE = ("definition", "purpose")
_STAND_FOR_THEIR_FOLDER = ("__init__", "mod", "index")
_TEST = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|testdata)/|(?:^|/)test_[^/]*$"
    r"|(?:^|[/._-])(?:test|spec)s?\.\w+$|[a-z]Tests?\.\w+$"
)
# The likeliest first.
_FOLDER, _SOURCE_FILE, _PART_OF_A_NAME, _SYMBOL, _COMMENT, _OTHER_FILE = range(6)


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
    """The files and symbols whose names, paths and comments have the most of its words.

    Its last noun must be among them, since that says what is meant: "command line flags" are not
    a command line.
    """
    nouns = [word for word in description.split() if not word.endswith("ed")]
    wanted, head = name_terms(description), name_terms(nouns[-1] if nouns else description)
    if not 0 < len(wanted) <= _MOST_WORDS:
        return []
    candidates = [*_paths(checkout, wanted, topic), *_symbols(checkout, wanted, topic)]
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
    holding = list(filter(holds_a_word, checkout.repository.tracked()))
    for path in filter(is_a_test, holding if topic == "tests" else ()):
        if language_of(path) and wanted <= file_terms(path):
            yield _Candidate(Match(path), wanted, (_OTHER_FILE, len(path)))
    paths = [path for path in holding if not is_a_test(path)]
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
        elif is_whole or (topic in _ASK_FOR_CODE and any(users[w] == 1 for w in own & wanted)):
            sort = _SOURCE_FILE if is_whole else _PART_OF_A_NAME
            yield _Candidate(Match(path), found, (sort, -len(checkout.symbols(path))))


def _symbols(checkout: Checkout, wanted: set[str], topic: Topic) -> Iterator[_Candidate]:
    """Those whose name has two of the words and at least half, or is the only word.

    If code is asked for, also those that have two thirds of the words with their comment's help.
    """
    with_comments = topic in _ASK_FOR_CODE and len(wanted) > 1
    for path in _files_with(checkout, wanted, ".*" if with_comments else "[A-Za-z_]*"):
        source = checkout.source(path) if with_comments else None
        comments = source and Comments(source)
        for symbol in checkout.symbols(path):
            if symbol.kind == "impl" or "test" in name_terms(symbol.name):
                continue
            own = name_terms(symbol.short_name)
            found = wanted & (name_terms(symbol.name) | file_terms(path))
            is_prominent = symbol.kind != "variable" and "." not in symbol.name
            is_named = len(own & wanted) > 1 or (own == wanted and is_prominent)
            said = name_terms(comments.of(symbol)) if comments else set()
            if is_named and 2 * len(found) >= len(wanted):
                rank = _SYMBOL, len(own - wanted)
                yield _Candidate(Match(path, symbol), found | (wanted & said), rank)
            elif said & wanted and 3 * len(found := found | (wanted & said)) >= 2 * len(wanted):
                yield _Candidate(Match(path, symbol), found, (_COMMENT, len(said - wanted)))


def _files_with(checkout: Checkout, wanted: set[str], between: str) -> list[str]:
    """The source files with the most lines that have two of the words, or the only one."""
    word = _any_of(wanted)
    pattern = f"({word}){between}({word})" if len(wanted) > 1 else word
    counts = Counter(checkout.repository.count_matches(pattern, "-iE"))
    paths = (path for path, _ in counts.most_common())
    return [path for path in paths if language_of(path) and not is_a_test(path)][:_MOST_PARSED]


def _any_of(stems: set[str]) -> str:
    """A pattern for git and Python. The stem of "retry" is "retri", so a last i is left off."""
    plain = (re.sub(r"\W", ".", stem[:-1] if stem[3:].endswith("i") else stem) for stem in stems)
    return "|".join(sorted(plain))
