"""Reads architecture decision records: one memory each, superseded as the records say."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from math import inf
from pathlib import Path
from urllib.parse import unquote

from graphlore.checkout.git import run_git
from graphlore.errors import InvalidInput
from graphlore.features.importer.readers import prose
from graphlore.features.importer.readers.format import Document, File, Format
from graphlore.features.importer.readers.front_matter import described_by, fields_and_body
from graphlore.features.importer.readers.record_layout import Layout, date_in, number_in, parse

_SUFFIXES = (*prose.MARKDOWN_SUFFIXES, ".rst", ".adoc")
_FOLDER = re.compile(r"adrs?|.*decisions|.*decision[-_ ]records?", re.IGNORECASE)
_NOT_A_RECORD = re.compile(r"(?:adr|[\dx]|[-_ ])*(?:template|readme|index|toc)")
_RELATION = re.compile(
    r"\b(?:(?P<passive>(?:super[sc]eded|replaced|obsoleted)(?:[^.;\[\]]{0,60}?)[\W_]by)"
    r"|(?P<active>super[sc]edes|replaces|obsoletes)|super[sc]eded)(?![^\W_])",
    re.IGNORECASE,
)
# What follows one of these is no longer about replacing.
_OTHER_TOPIC = re.compile(r"[.;,] +(?:amend|see |relat|refine|extend|depend|clarif|which )", re.I)
_PARTLY = re.compile(r"\b(?:partly|partially|in part|parts? of)\b", re.IGNORECASE)
_LINK = re.compile(r"\[[^\[\]]*\]\(<?([^()#>]+)[^()]*\)")
_NAME = re.compile(r"[^\s/\\()<>\[\]`#,;:\"']+")
_NUMBER = re.compile(
    r"(?:^[\s:*_-]*|\badrs?[-_ #/]{0,3}|#|\band |, )[\[`]?(\d{1,8})\b(?!-\d)", re.I
)
_STATE = re.compile(
    r"(?:^|->|→)[\W\d_]{0,30}(?:(?P<lapsed>deprecat|obsolete\b|super[sc]eded|replaced|retired|revoked)"
    r"|(?P<rejected>reject|declin|withdraw|abandon|not accepted)|(?P<accepted>accept|approv|adopt)"
    r"|(?P<proposed>propos|pending|draft|deferred|(?:in|under) (?:review|discussion)|wip\b))",
    re.IGNORECASE | re.MULTILINE,
)


def could_be_record(path: Path) -> bool:
    """Whether the names of the file and its folder suggest a decision record."""
    has_such_a_name = _is_numbered(path) or _FOLDER.fullmatch(path.absolute().parent.name)
    return bool(has_such_a_name and not _is_front_page(path)) and path.suffix.lower() in _SUFFIXES


def is_among_records(path: Path, top: Path) -> bool:
    """Whether a user would expect it to be read as one. `top` is the folder being imported."""
    folders = [top.absolute().name, *path.relative_to(top).parts[:-1]]
    if _is_front_page(path) and number_in(folders[-1]) is None:
        return False
    return any(map(_FOLDER.fullmatch, folders)) or path.name.lower().startswith("adr")


def _is_numbered(path: Path) -> bool:
    return number_in(path.stem) is not None or date_in(path.stem) is not None


def _is_front_page(path: Path) -> bool:
    return bool(_NOT_A_RECORD.fullmatch(path.stem.lower()))


def _recognises(file: File) -> bool:
    return could_be_record(file.path) and file.path.resolve() in _folder(file).records


def _is_a_record(path: Path, record: Layout) -> bool:
    """Two signs are needed, since a numbered chapter or a blog post may have one."""
    has_status = bool(_state(record.status) or (record.status and record.has_decision))
    is_filed_as_one = _FOLDER.fullmatch(path.parent.name) and (has_status or _is_numbered(path))
    signs = is_filed_as_one, has_status, record.has_decision, record.has_context
    return sum(map(bool, signs)) >= 2


def _state(status: str) -> str | None:
    """A status may list its history in either order, so the furthest state counts."""
    whole = "\n".join("accepted" if _is_partly_replaced(s) else s for s in status.splitlines())
    found = {state.lastgroup for state in _STATE.finditer(whole)}
    return next((s for s in ("lapsed", "rejected", "accepted", "proposed") if s in found), None)


def _is_partly_replaced(line: str) -> bool:
    return bool((state := _STATE.match(line)) and state["lapsed"] and _PARTLY.search(line))


def _read(file: File) -> Iterator[Document]:
    path, folder = file.path.resolve(), _folder(file)
    record = folder.records.get(path) or parse(file)
    replaces = tuple(old for old, new in folder.pairs if new == path)
    replaced_by = tuple(new for old, new in folder.pairs if old == path)
    status, state = record.status, _state(record.status)
    if state == "lapsed" and path in folder.bare_successors:
        state = "accepted"
    if state in ("accepted", None) and _says_replaced(record) and not replaced_by:
        state, status = "lapsed", f"Superseded. {status}"
    # A replaced record is stored as a decision, and its successor then supersedes it.
    stands = state in ("accepted", None) or (state == "lapsed" and replaced_by)
    passage = {"text": record.text(status), "at": record.at, "line": record.line}
    passage["kind"] = "decision" if stands else "note"
    passage["tags"] = described_by(fields_and_body(file.text)[0]).get("tags", ())
    saved = min(path.stat().st_mtime, folder.committed.get(path.name, inf))
    saved_at = datetime.fromtimestamp(saved, UTC)
    yield Document([passage], replaces, replaced_by, saved_at=saved_at)


def _relations(record: Layout) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each word such as "supersedes", with the text after it that names the other record."""
    status = record.status.splitlines()
    for line, following in [*pairwise([*status, ""]), *((line, "") for line in record.remarks)]:
        marks = list(_RELATION.finditer(line))
        ends = [*(mark.start() for mark in marks[1:]), len(line)]
        for mark, end in zip(marks, ends, strict=False):
            said = _OTHER_TOPIC.split(line[mark.end() : end])[0]
            before = line[max(0, mark.start() - 40) : mark.start()].rpartition(". ")[2]
            if before.endswith("not ") or _PARTLY.search(f"{before}{mark[0]}{said}"):
                continue
            if end == len(line) and not any(map(str.isalnum, said)):
                said = following if re.match(r"\W*(?:by|adr|\d|.*\]\()", following, re.I) else ""
            yield mark, said


def _says_replaced(record: Layout) -> bool:
    """Whether it says that it was replaced, even by something outside this folder."""
    return any(
        mark["passive"] and _opens_a_sentence(mark) and (_LINK.search(said) or _NUMBER.search(said))
        for mark, said in _relations(record)
    )


def _opens_a_sentence(mark: re.Match[str]) -> bool:
    before = mark.string[max(0, mark.start() - 40) : mark.start()]
    return not any(map(str.isalpha, re.split(r"[.,;:]|\b(?:now|but) ", before)[-1]))


class _Folder:
    """All the records of a folder. Either of two records may say that one replaces the other."""

    def __init__(self, file: File) -> None:
        self.records: dict[Path, Layout] = {}
        self.bare_successors: set[Path] = set()  # whose "Superseded [2]" means "it superseded 2"
        self._by_name: dict[str, Path] = {}
        self._by_number: dict[int | None, list[Path]] = {}
        for path in sorted(filter(could_be_record, file.path.resolve().parent.iterdir())):
            with suppress(InvalidInput, OSError):  # it is reported when it is imported
                if _is_a_record(path, record := parse(File(path, file.context))):
                    self.records[path] = record
                    self._by_name |= {path.name.lower(): path, path.stem.lower(): path}
                    self._by_number.setdefault(number_in(path.stem), []).append(path)
        self.committed = _commit_times(file.path.resolve().parent) if self.records else {}
        pairs = dict.fromkeys(pair for path in self.records for pair in self._pairs(path))
        self.pairs = [(old, new) for old, new in pairs if (new, old) not in pairs]

    def _pairs(self, path: Path) -> Iterator[tuple[Path, Path]]:
        record = self.records[path]
        was_in_force = _state(record.status) not in ("proposed", "rejected")
        for mark, said in _relations(record):
            is_bare = not (mark["passive"] or mark["active"])
            if is_bare and not _opens_a_sentence(mark):
                continue  # such as "builds on the superseded ADR 3"
            for other in self._named(path, said):
                # "Superseded [19]" is written in both senses, so the later record is the successor.
                if mark["passive"] or (is_bare and _order(path) < _order(other)):
                    yield path, other
                elif was_in_force:
                    self.bare_successors |= {path} if is_bare else set()
                    yield other, path

    def _named(self, path: Path, text: str) -> list[Path]:
        def unless_elsewhere(link: re.Match[str]) -> str:
            """Another folder's records have the same numbers, and may have the same names."""
            target = os.path.realpath(path.parent / unquote(link[1]).replace("\0", ""))
            is_there = os.access(target, os.F_OK)
            return "" if is_there and Path(target).parent != path.parent else link[0]

        text = _LINK.sub(unless_elsewhere, text)
        names = (unquote(name).lower().rstrip("._") for name in _NAME.findall(text))
        named = [self._by_name[name] for name in names if name in self._by_name]
        numbers = map(int, _NUMBER.findall(text))
        named = named or [other for n in numbers for other in self._by_number.get(n, ())]
        return [other for other in dict.fromkeys(named) if other != path]


def _commit_times(folder: Path) -> dict[str, int]:
    """When each file with no edit since was last committed. A clone resets the files' own times."""
    names = "--name-only", "--no-renames", "--relative", "-z"
    times: dict[str, int] = {}
    try:
        log = run_git(folder, "log", "--format=%x01%ct", "--no-show-signature", *names, "--", ".")
        edited = set(run_git(folder, "diff", *names, "HEAD", "--", ".").split("\0"))
    except InvalidInput:  # it is in no repository
        return times
    for commit in log.split("\x01")[1:]:
        seconds, *files = commit.replace("\0\n", "\0").split("\0")
        for name in {*files} - edited if seconds.isdecimal() else ():
            times.setdefault(name, int(seconds))
    return times


def _order(path: Path) -> tuple[int, str]:
    return number_in(path.stem) or 0, path.name


def _folder(file: File) -> _Folder:
    key = _Folder, file.path.resolve().parent
    if key not in file.context.cache:
        file.context.cache[key] = _Folder(file)
    folder: _Folder = file.context.cache[key]
    return folder


FORMAT = Format("decision-record", _recognises, _read, _SUFFIXES)
