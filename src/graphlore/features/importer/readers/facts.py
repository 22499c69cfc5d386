"""A table of facts, as CSV or as a JSON array. Its columns may have any of the usual names."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice, pairwise
from operator import itemgetter
from typing import Any

from graphlore.errors import InvalidInput
from graphlore.features.importer.readers import prose
from graphlore.features.importer.readers.format import File, Format
from graphlore.features.importer.records import Problem, Record
from graphlore.text.private import enclosed, without_private
from graphlore.util.validation import decode_if_json

# For each of `remember`'s arguments, the names that stand for it, the surest first.
_COLUMNS = {
    "text": "text fact memory content observation statement note body description",
    "kind": "kind type category",
    "at": "at date created_at created timestamp time when",
    "tags": "tags tag labels categories",
    "ref": "ref",
    "meta": "meta metadata",
} | {
    name: name
    for name in (
        "about",
        "facts",
        "key",
        "session",
        "speaker",
        "importance",
        "pin",
        "ttl",
        "private",
    )
}
_TRIPLE = ("subject", "relation", "object")
_LISTS = ("facts", "memories", "results", "notes", "items", "data")  # in an object around the array
_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\x1f"  # a delimiter that no text has
_HEADER_ROWS = 20  # a title or a remark may come first
_NO_TEXT = "name the column that holds the facts `text`"


def _plain(name: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s-]+", "_", name.strip()).lower()
    return "relation" if name == "predicate" else name


def _has_facts(names: list[str]) -> bool:
    return not set(names).isdisjoint(_COLUMNS["text"].split()) or set(names) >= set(_TRIPLE)


def _record(where: str, row: dict[str, Any]) -> Record | Problem:
    """A column that is not known is kept in `meta`."""
    rest = {name: value for name, value in row.items() if value not in (None, "", [], {})}
    arguments = {}
    for argument, names in _COLUMNS.items():
        # By the row's columns and not its values, so that a blank cell lets no other stand in.
        if (name := next((name for name in names.split() if name in row), None)) in rest:
            arguments[argument] = rest.pop(name)
    if all(isinstance(rest.get(name), str) for name in _TRIPLE):
        triple = [rest.pop(name) for name in _TRIPLE]
        arguments = {"text": " ".join(triple), "facts": [triple]} | arguments
    if "text" not in arguments:
        return Problem(where, "it has no text")
    if isinstance(tags := arguments.get("tags"), str):
        arguments["tags"] = re.sub(r"[;|]", ",", tags)
    if isinstance(importance := arguments.get("importance"), str):
        arguments["importance"] = importance.replace(",", ".")  # it is at most 1
    meta = decode_if_json(arguments.pop("meta", {}), dict)
    rest |= meta if isinstance(meta, dict) else {"meta": meta}
    return Record(where, arguments | ({"meta": rest} if rest else {}))


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line on which it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(f"line {line}: {error}; check its quotation marks") from None


def _header(text: str) -> tuple[int, list[str], str]:
    """The line of the column names, those names, and the delimiter."""
    found = []
    for delimiter in _DELIMITERS:
        if delimiter != "," and delimiter not in text:
            continue
        rows: list[tuple[int, list[str]]] = []
        with suppress(InvalidInput):  # it is another delimiter
            rows.extend(islice(_rows(text, delimiter), _HEADER_ROWS))
        is_within_a_table = False  # where a cell may say "fact" and be no column's name
        for (line, cells), (_, below) in pairwise([*rows, (0, [])]):
            names = list(map(_plain, cells))
            if _has_facts(names) and (known := sum(map(_is_known, names))) > is_within_a_table:
                # A title such as "Memory" is no header if a table follows it.
                fit = known, bool(names[1:] and below[1:]), -line
                found.append((fit, (line, names, delimiter if names[1:] else _ONE_COLUMN)))
            is_within_a_table |= any(names[1:])
    if not found:
        raise InvalidInput(f"{_NO_TEXT}, or pass --read-as text to keep it as a document")
    return max(found, key=itemgetter(0))[1]


def _is_known(name: str) -> bool:
    return name in _TRIPLE or any(name in names.split() for names in _COLUMNS.values())


def _read_csv(file: File) -> Iterator[Record | Problem]:
    text = file.whole()
    start, names, delimiter = _header(text)
    if twice := [name for place, name in enumerate(names) if name and name in names[:place]]:
        raise InvalidInput(f"line {start}: there are two columns named {twice[0][:60]!r}")
    columns = [name or f"column_{place}" for place, name in enumerate(names, 1)]
    rows = list(_rows(text, delimiter))  # a stray quotation mark spoils all after it
    for line, cells in _public(rows):
        where = f"{file.path}:{line}"
        if line <= start or list(map(_plain, cells)) == names:
            continue
        if any(cells[len(columns) :]):
            yield Problem(
                where, "it has more cells than the header; put its text in quotation marks"
            )
        else:
            yield _record(
                where, dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
            )


def _public(rows: list[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    """Blank the cells within private tags that span cells, and leave out rows with nothing else."""
    hidden, positions = enclosed(cell for _, cells in rows for cell in cells), count()
    for line, cells in rows:
        kept = ["" if next(positions) in hidden else cell for cell in cells]
        if any(map(without_private, kept)):
            yield line, kept


def _listed(value: Any) -> list[Any] | None:
    if isinstance(value, dict):
        named = {_plain(name): each for name, each in value.items()}
        lists = (named[name] for name in _LISTS if isinstance(named.get(name), list))
        return [value] if "text" in named else next(lists, None)
    return value if isinstance(value, list) else None


def _as_row(entry: Any) -> dict[str, Any]:
    match entry:
        case str():
            return {"text": entry.strip()}
        case [str(), str(), str()]:
            return dict(zip(_TRIPLE, entry, strict=True))
        case dict():
            return {_plain(name): value for name, value in entry.items()}
    return {}


def _is_json(file: File) -> bool:
    """One object on one line is left to JSON Lines. An array that is broken is ours to refuse."""
    if file.suffix in prose.SUFFIXES or (
        file.objects and file.objects[0] == file.value and "text" in _as_row(file.value)
    ):
        return False
    if file.value is None:
        return bool(re.match(r'\[\s*["{]', file.opening)) and len(file.objects) < 2
    listed = _listed(file.value)
    return listed == [] or any(_has_facts(list(_as_row(entry))) for entry in listed or ())


def _read_json(file: File) -> Iterator[Record | Problem]:
    try:
        listed = _listed(json.loads(file.whole()) if file.value is None else file.value)
    except json.JSONDecodeError as error:
        raise InvalidInput(f"line {error.lineno} is not JSON: {error.msg}") from None
    except RecursionError:
        raise InvalidInput("its JSON is nested too deeply") from None
    if listed is None:
        raise InvalidInput('it should be an array such as [{"text": "…"}]')
    hidden = enclosed(listed)
    for position, entry in enumerate(listed):
        if position not in hidden:
            yield _record(f"{file.path}, entry {position + 1}", _as_row(entry))


CSV = Format("csv", lambda file: file.suffix in (".csv", ".tsv"), _read_csv, is_cited=False)
JSON = Format("json", _is_json, _read_json, is_cited=False)
