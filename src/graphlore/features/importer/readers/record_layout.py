"""The parts of one decision record: its title, status, date and sections."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from graphlore.errors import InvalidInput
from graphlore.features.importer.readers import prose
from graphlore.features.importer.readers.format import File
from graphlore.features.importer.readers.front_matter import front_matter_fields, split_front_matter
from graphlore.text.times.moments import parse_moment

_DATED = re.compile(r"(?:adr[-_ ]?)?((?:19|20)\d\d)([-_.]?)([01]\d)\2([0-3]\d)(?:[-_ .]+|$)", re.I)
_NUMBERED = re.compile(r"(?:[a-z]{1,2}dr[-_ ]?)?(\d{1,8})(?:[-_ .]|$)", re.IGNORECASE)
_FIELD = re.compile(
    r"^[*_ |:>-]{0,6}(status|date)[*_ ]{0,20}[:|]:?[*_ ]{0,4}(.+)", re.IGNORECASE | re.MULTILINE
)
# Comments, struck-out words and unticked boxes are a template's, or no longer hold.
_IGNORED_MARKUP = re.compile(r"<!--[^<>]*-->|~~[^~\n]*~~|^ *[-*] \[ \].*", re.MULTILINE)
_SECTION_NUMBER = re.compile(r"^[\W\d_]+")
_USUAL_SECTIONS = ("status", "date", "context", "decision")


@dataclass
class Layout:
    title: str
    line: int
    status: str  # in its own words, on one or more lines
    at: datetime | None
    sections: list[tuple[str, str]]
    remarks: list[str]  # outside its status, the lines that may say what it replaces

    @property
    def has_decision(self) -> bool:
        return any(_is_decision(name) for name, _ in self.sections)

    @property
    def has_context(self) -> bool:
        return any(name.startswith("Context") for name, _ in self.sections)

    def text(self, status: str) -> str:
        decision_first = sorted(self.sections, key=lambda section: not _is_decision(section[0]))
        status = " ".join(status.split())
        is_plain = status.lower().rstrip(".") in ("", "accepted", "approved")
        title = self.title if is_plain else f"{self.title} (status: {status})"
        sections = (f"{name}: {text}" if name else text for name, text in decision_first if text)
        return "\n\n".join([title, *sections])


def number_in(name: str) -> int | None:
    """The record's number in a file's name, which may follow a date."""
    dated = _DATED.match(name)
    found = _NUMBERED.match(name, dated.end() if dated else 0)
    return int(found[1]) if found else None


def date_in(name: str) -> str | None:
    dated = _DATED.match(name)
    return f"{dated[1]}-{dated[3]}-{dated[4]}" if dated else None


def parse(file: File) -> Layout:
    front_matter, rest = split_front_matter(file.text)
    given = _front_matter(front_matter)
    title, line, name = "", 1, ""
    sections: dict[str, list[str]] = {"": []}
    for block in prose.blocks_of(file.suffix, rest):
        heading = _SECTION_NUMBER.sub("", block.text[:200]).strip(" :*_").capitalize()
        is_usual = heading.lower() in _USUAL_SECTIONS
        if block.level and _FIELD.match(block.text):  # such as "## Status: Accepted"
            sections[""].append(block.text)
        elif block.level and not (
            title or name or is_usual or (block.level > 1 and "title" in given)
        ):
            title, line = block.text, block.line or 1
        elif 0 < block.level <= 2 or (block.level and is_usual):
            name = heading or block.text
        else:
            sections.setdefault(name, []).append(block.text)
    texts = {name: "\n".join(parts) for name, parts in sections.items()}
    opening, status = texts.pop(""), texts.pop("Status", "")
    lines = _FIELD.findall(f"{status}\n{opening}")
    fields = {name.lower(): value.strip(" |*_") for name, value in lines} | given
    status = _IGNORED_MARKUP.sub("", status or fields.get("status", "")).strip()
    said_at = _moment(texts.get("Date") or fields.get("date"))
    if said_at:  # an ambiguous date is not guessed, and stays in the text
        texts.pop("Date", None)
    opening = _FIELD.sub(lambda f: "" if said_at or f[1].lower() == "status" else f[0], opening)
    remarks = [*opening.splitlines(), *texts.get("Links", "").splitlines()]
    remarks += [f"{re.sub('[-_]', ' ', name)} {value}" for name, value in given.items() if value]
    remarks += [f"{name} {text}" for name, text in texts.items() if name.startswith("Super")]
    return Layout(
        _numbered(title or given.get("title") or file.path.stem, file.path),
        line,
        status,
        said_at or _moment(date_in(file.path.stem)),
        [*texts.items(), ("", opening.strip())],
        remarks,
    )


def _front_matter(text: str) -> dict[str, str]:
    """Parse front matter leniently, joining each value into one line."""
    fields: dict[str, Any]
    try:
        fields = front_matter_fields(text)
    except InvalidInput:  # an unquoted link or colon is common, and site builders put up with it
        fields = {n.lower(): v for n, v in re.findall(r"^([\w-]+):(.*)", text, re.MULTILINE)}
    lists = {name: value if isinstance(value, list) else [value] for name, value in fields.items()}
    return {
        name: ", ".join(" ".join(each.split()) for each in values if isinstance(each, str))
        for name, values in lists.items()
    }


def _numbered(title: str, path: Path) -> str:
    """Put the record's number in its title, if the file's name starts with a date."""
    title, number = re.sub(r"^(\d+)\. ", r"ADR \1: ", title), number_in(path.stem)
    if number is None or date_in(path.stem) is None or re.match(rf"\D*0*{number}\b", title[:40]):
        return title
    return f"ADR {number}: {title}"


def _moment(text: str | None) -> datetime | None:
    with suppress(ValueError):
        return parse_moment(text) if text else None
    return None


def _is_decision(heading: str) -> bool:
    return heading.lower() in (
        "decision",
        "decisions",
        "decision outcome",
        "the decision",
        "proposal",
    )
