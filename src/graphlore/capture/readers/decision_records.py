"""Decision records, in Nygard's layout or MADR's. Each is one memory, with its decision first."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

from graphlore.capture.readers import prose
from graphlore.capture.readers.format import Document, File, Format
from graphlore.errors import InvalidInput
from graphlore.text.moments import parse_moment

_NUMBERED = re.compile(r"(?:adr[-_ ]?)?(\d{1,8})[-_ .]", re.IGNORECASE)
_FOLDER = re.compile(r"adrs?|.*decisions|decision[-_ ]records", re.IGNORECASE)
_FIELD = re.compile(r"^[*_ |-]{0,6}(status|date)[*_ ]{0,4}[:|][*_ ]{0,4}(.+)", re.I | re.MULTILINE)
_RELATION = re.compile(r"\b(?:((?:super[sc]eded|replaced) by)|super[sc]edes|replaces)\b", re.I)
_PARTLY = re.compile(r"\b(?:partly|partially|in part|parts? of)\b", re.IGNORECASE)
_LINK = re.compile(r"\[[^\[\]]*\]\(<?([^()#>]+)[^()]*\)")
_NUMBER = re.compile(r"(?:^[\s:*_]*|\badr[-_ #]{0,3}|#|\band |, )\[?(\d{1,8})\b(?!-\d)", re.I)
_NEVER_IN_FORCE = re.compile(r"\W*(?:propos|pending|draft|reject|declin|withdraw)", re.IGNORECASE)
_NO_LONGER = re.compile(r"\W*(?:deprecat|obsolete|super[sc]eded|replaced)", re.IGNORECASE)


@dataclass
class _Record:
    title: str
    line: int
    status: str
    at: datetime | None
    sections: list[tuple[str, str]]
    relations: list[str]  # the lines that may say what it replaces, or is replaced by

    def text(self) -> str:
        decision_first = sorted(self.sections, key=lambda section: not _is_decision(section[0]))
        is_plain = self.status.lower().rstrip(".") in ("", "accepted", "approved")
        title = self.title if is_plain else f"{self.title} (status: {self.status})"
        told = (f"{name}: {text}" if name else text for name, text in decision_first if text)
        return "\n\n".join([title, *told])


def could_be_record(path: Path) -> bool:
    """By its name alone."""
    is_named_so = _NUMBERED.match(path.name) or _FOLDER.fullmatch(path.absolute().parent.name)
    is_template = re.fullmatch(r"(?:adr|[\dx]+|[-_ ])*template", path.stem.lower()[:60])
    return bool(is_named_so and not is_template) and path.suffix.lower() in prose.MARKDOWN_SUFFIXES


def _recognises(file: File) -> bool:
    return could_be_record(file.path) and file.path.resolve() in _folder(file).records


def _read(file: File) -> Iterator[Document]:
    path, folder = file.path.resolve(), _folder(file)
    record = folder.records.get(path) or _parse(file)
    replaces = tuple(old for old, new in folder.pairs if new == path)
    replaced_by = tuple(new for old, new in folder.pairs if old == path)
    # One that has a successor was a decision in its day, and that successor retires it.
    has_lapsed = _NO_LONGER.match(record.status) and not replaced_by
    kind = "note" if has_lapsed or _NEVER_IN_FORCE.match(record.status) else "decision"
    passage = {"text": record.text(), "kind": kind, "at": record.at, "line": record.line}
    yield Document([passage], replaces, replaced_by)


class _Folder:
    """Either of two records may be the one to say that it is so, so all are read together."""

    def __init__(self, file: File) -> None:
        self.records: dict[Path, _Record] = {}
        for path in sorted(filter(could_be_record, file.path.resolve().parent.iterdir())):
            with suppress(InvalidInput, OSError):  # it is reported when it is imported
                record = _parse(File(path, file.around))
                names = [name.lower() for name, _ in record.sections]
                has_context = record.status or any(name.startswith("context") for name in names)
                if has_context and any(map(_is_decision, names)):
                    self.records[path] = record
        pairs = dict.fromkeys(pair for path in self.records for pair in self._pairs(path))
        self.pairs = [(old, new) for old, new in pairs if (new, old) not in pairs]

    def _pairs(self, path: Path) -> Iterator[tuple[Path, Path]]:
        record = self.records[path]
        is_proposal = _NEVER_IN_FORCE.match(record.status)
        for line in record.relations:
            marks = [] if _PARTLY.search(line) else list(_RELATION.finditer(line))
            for mark, end in zip(marks, [*(m.start() for m in marks[1:]), None], strict=False):
                for other in self._named(path, line[mark.end() : end]):
                    if mark[1]:
                        yield path, other
                    elif not is_proposal:
                        yield other, path

    def _named(self, path: Path, text: str) -> list[Path]:
        def unless_elsewhere(link: re.Match[str]) -> str:
            """Another folder's records have the same numbers, and may have the same names."""
            target = os.path.realpath(path.parent / unquote(link[1]).replace("\0", ""))
            is_there = os.access(target, os.F_OK)
            return "" if is_there and Path(target).parent != path.parent else link[0]

        text = _LINK.sub(unless_elsewhere, text)
        names = {unquote(target).rpartition("/")[2].lower() for target in _LINK.findall(text)}
        if linked := [other for other in self.records if other.name.lower() in names]:
            return linked
        numbers = set(map(int, _NUMBER.findall(text)))
        numbered = ((other, _NUMBERED.match(other.name)) for other in self.records)
        return [other for other, found in numbered if found and int(found[1]) in numbers]


def _folder(file: File) -> _Folder:
    key = _Folder, file.path.resolve().parent
    if key not in file.around.notes:
        file.around.notes[key] = _Folder(file)
    folder: _Folder = file.around.notes[key]
    return folder


def _parse(file: File) -> _Record:
    front_matter, rest = prose.split_front_matter(file.text)
    title, line, name = "", 1, ""
    sections: dict[str, list[str]] = {"": []}
    for block in prose.markdown_blocks(rest):
        is_section = block.text.lower() in ("status", "context", "decision")
        if block.level and not (title or name or is_section):
            title, line = block.text, block.line or 1
        elif 0 < block.level <= 2 or (block.level and is_section):
            name = block.text.strip(" :*").capitalize()
        else:
            sections.setdefault(name, []).append(block.text)
    texts = {name: "\n".join(parts) for name, parts in sections.items()}
    opening, status, date = texts.pop(""), texts.pop("Status", ""), texts.pop("Date", "")
    fields = {name.lower(): value.strip(" |*_") for name, value in _FIELD.findall(opening)}
    given = {n: v for n, v in prose.front_matter_fields(front_matter).items() if isinstance(v, str)}
    fields |= given
    status = status or fields.get("status", "")
    at = None
    with suppress(ValueError):  # an ambiguous date is not guessed, and stays in the text
        at = parse_moment(date or fields.get("date", ""))
    opening = _FIELD.sub(
        lambda found: "" if at or found[1].lower() == "status" else found[0], opening
    )
    relations = [*status.splitlines(), *opening.splitlines(), *texts.get("Links", "").splitlines()]
    relations += [f"{re.sub('[-_]', ' ', name)} {value}" for name, value in given.items()]
    title = re.sub(r"^(\d+)\. ", r"ADR \1: ", title or fields.get("title") or file.path.stem)
    ordered = [*texts.items(), ("", opening.strip())]
    return _Record(title, line, " ".join(status.split()), at, ordered, relations)


def _is_decision(heading: str) -> bool:
    return heading.lower() in ("decision", "decisions", "decision outcome", "proposal")


FORMAT = Format("decision-record", _recognises, _read, prose.MARKDOWN_SUFFIXES)
