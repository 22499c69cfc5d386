"""Find the entries of a project's build, style and CI files that bear on a question."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from textwrap import shorten
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from graphlore.checkout.working_copy import Checkout
from graphlore.features.answers.descriptions import name_terms
from graphlore.features.overview.commands import by_purpose
from graphlore.features.overview.manifests import Manifests

MOST_ENTRIES = 4

_MOST_OF_A_FILE = 2
_MOST_FILES, _MOST_LINES, _MOST_CHARS = 30, 600, 200
_LINES_QUOTED = 12
# Not every dotfile, since `.npmrc` and `.env` are for credentials. Those with tasks come first.
_SORTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"makefile|justfile|taskfile\.ya?ml|mise\.toml|package\.json",
        r"(?:pyproject|cargo)\.toml|setup\.cfg|tox\.ini|go\.mod|pom\.xml|build\.gradle(?:\.kts)?",
        r"\.editorconfig|\.?(?:ruff|rustfmt|clippy)\.toml|\.flake8|(?:mypy|pytest)\.ini"
        r"|(?:tsconfig|biome)\.json|\.(?:prettier|eslint)rc(?:\.json|\.ya?ml)?"
        r"|\.(?:pre-commit-config|golangci|goreleaser|readthedocs)\.ya?ml",
        r"(?:\.github/workflows/[^/]+|\.gitlab-ci|\.circleci/config)\.ya?ml",
    )
]
# What such files are about. The words of one line stand for each other.
_SUBJECTS = """test pytest jest vitest
    build compile
    lint linter eslint xo ruff flake8 pylint clippy golangci checkstyle
    format formatter fmt prettier black gofmt rustfmt spotless
    typecheck mypy pyright
    release publish goreleaser pypi
    docs documentation sphinx mkdocs
    ci workflows circleci
    os operating platform ubuntu macos
    dependencies deps
    indent indentation
    length width
    coverage
    license licence"""
_SUBJECT_OF = {
    term: line.split()[0] for line in _SUBJECTS.splitlines() for term in name_terms(line)
}
_SECTION = re.compile(r"\[.*\]\s*")
_KEY = re.compile(r"""[\s"'<\[-]*+([\w.-]++).*[:=>\]]""")


class Entry(BaseModel):
    """A line with those under it, after the keys that it is under."""

    model_config = ConfigDict(defer_build=True)

    path: str
    line: int
    text: str


class _Line(NamedTuple):
    number: int
    depth: int
    text: str
    key: str


def is_about_tooling(words: Iterable[str]) -> bool:
    return not name_terms(" ".join(words)).isdisjoint(_SUBJECT_OF)


def entries_about(checkout: Checkout, words: Iterable[str]) -> list[Entry]:
    """Those that have the most of the words, if that is more than half. A key counts for most."""
    wanted, ranked = _subjects(" ".join(words)), []
    for order, path in enumerate(_files(checkout)):
        lines, of_the_file = _lines(checkout, path), _subjects(path)
        for place, parents in enumerate(_parents(lines)):
            line = lines[place]
            own = wanted & _subjects(line.text)
            found = own | (wanted & (of_the_file | _subjects(" ".join(parents))))
            if own and 2 * len(found) > len(wanted):
                key = _subjects(line.key.rpartition(".")[2])
                fit = len(key & wanted) / len(key) if key else 0
                ranked.append(((-len(found), -fit, order, line.depth), path, lines, place, parents))
    entries: list[Entry] = []
    quoted, of_file = set[tuple[str, int]](), Counter[str]()
    ranked.sort(key=lambda each: each[0])
    for rank, path, lines, place, parents in ranked:
        if rank[0] != ranked[0][0][0] or len(entries) == MOST_ENTRIES:
            break
        block = _block(lines, place)
        places = {(path, line.number) for line in block}
        if of_file[path] < _MOST_OF_A_FILE and quoted.isdisjoint(places):
            quoted |= places
            of_file[path] += 1
            text = " > ".join([*parents, " ".join(line.text for line in block)])
            entries.append(Entry(path=path, line=block[0].number, text=text))
    return entries


def usual_command(checkout: Checkout, words: Iterable[str]) -> str | None:
    """The one that `brief` would give, if the words only ask how to build, test or lint."""
    return by_purpose(Manifests(checkout).commands()).get(" ".join(_subjects(" ".join(words))))


def shortened(text: str) -> str:
    return shorten(text, _MOST_CHARS, placeholder=" …")


def _subjects(text: str) -> set[str]:
    """Its terms, with one for all the words of a subject: "linter" and `eslint` are alike."""
    return {_SUBJECT_OF.get(term, term) for term in name_terms(text)}


def _files(checkout: Checkout) -> list[str]:
    near = sorted(p for p in checkout.repository.tracked() if "/" not in p or p[0] == ".")
    paths = [path for sort in _SORTS for path in near if sort.fullmatch(path)]
    return list(checkout.ignored().without(paths))[:_MOST_FILES]


def _lines(checkout: Checkout, path: str) -> list[_Line]:
    """Those that say something. A `[section]` is above all that follow it."""
    source = checkout.source(path)
    written = source.data.decode(errors="replace").split("\n") if source else []
    lines = []
    for number, line in enumerate(written[:_MOST_LINES], 1):
        text = line.strip()
        if re.search(r"[\w*]", text) and not text.startswith(("#", "//", "</", ".PHONY")):
            depth = -1 if _SECTION.fullmatch(line) else len(line) - len(line.lstrip())
            key = _KEY.match(text)
            if len(text) <= 2 * _MOST_CHARS:
                lines.append(_Line(number, depth, text, key[1] if key else text * (depth < 0)))
    return lines


def _parents(lines: list[_Line]) -> Iterator[list[str]]:
    """For each line, the keys of those that it is under."""
    above: list[_Line] = []
    for line in lines:
        above = [each for each in above if each.depth < line.depth]
        yield [each.key for each in above if each.key]
        above.append(line)


def _block(lines: list[_Line], place: int) -> list[_Line]:
    under = takewhile(lambda line: line.depth > lines[place].depth, lines[place + 1 :])
    return [lines[place], *islice(under, _LINES_QUOTED)]
