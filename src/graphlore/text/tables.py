"""Rows as aligned text, or as CSV."""

import csv
import io
import re
from collections.abc import Sequence

from graphlore.text.fence import as_data, to_json

Rows = Sequence[Sequence[object]]

_ALIGNED_CHARS = 60
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def as_table(columns: Sequence[str], rows: Rows) -> str:
    cells = [[_table_cell(value) for value in row] for row in [columns, *rows]]
    widths = [min(_ALIGNED_CHARS, max(map(len, column))) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def as_csv(columns: Sequence[str], rows: Rows) -> str:
    """All text is quoted, for spreadsheets that would otherwise split it at a semicolon."""
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(_csv_cell, row) for row in [columns, *rows])
    return output.getvalue().removesuffix("\n")


def _table_cell(value: object) -> str:
    if value is None:
        return ""
    return as_data(" ".join(value.split()) if isinstance(value, str) else to_json(value))


def _csv_cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if value is None or type(value) in (int, float):
        return value
    text = _CONTROL.sub("\ufffd", value if isinstance(value, str) else to_json(value))
    return f"'{text}" if _FORMULA.match(text) else text
