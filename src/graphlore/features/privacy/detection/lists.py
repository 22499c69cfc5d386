"""Places that hold several secrets: cookies, a table's column, the data of a Kubernetes Secret."""

import re
from collections.abc import Iterator

from graphlore.features.privacy.detection import names
from graphlore.features.privacy.detection.names import POSSIBLY, PROBABLY, SURELY
from graphlore.features.privacy.detection.values import is_expression, is_secret
from graphlore.features.privacy.detection.view import Span

_COOKIES = r"""(?i)(?:cookie["'\]]{0,2} ?[:=, ] ?|(?<=\s)-b )["']?(?=[\w.-]{1,80}=)([^\r\n"'`]*)"""
_COOKIE = r"(?<![\w.-])([\w.-]+)=([^\s;]+)"
_SESSION = r"(?i)sess|sid\b|auth|token|jwt|remember|login|csrf|xsrf"
_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite", "priority")
_DATA = r"""(?m)^([ \t]*+)(?:data|stringData):[ \t]*+\n((?:\1[ \t]++[^\n]*+\n?)++)"""
_ENTRY = r"""(?m)^[ \t]++([\w.-]++): ++["']?([^\s"'|>][^\s"']*)"""
_INSERT = r"(?i)\(([\w\s,`\"]{1,500})\)\s{0,20}values\s{0,20}\("
_SQL_VALUE = r"\s*(?:'([^']*)'|[^,'()]*(?:\([^()]*\))?)\s*[,)]"


def secrets_in(text: str, lowered: str) -> Iterator[Span]:
    if "cookie" in lowered or "curl " in lowered:
        yield from _cookies(text)
    if "kind: secret" in lowered:
        yield from _kubernetes_data(text.replace("\r", "\n"))
    if any(word in lowered for word in ("pass", "secret", "token", "key")):
        yield from _columns(text.replace("\r", "\n"))
        if "insert into" in lowered:
            yield from _inserted(text)


def _cookies(text: str) -> Iterator[Span]:
    for header in re.finditer(_COOKIES, text):
        for cookie in re.compile(_COOKIE).finditer(text, *header.span(1)):
            level = SURELY if re.search(_SESSION, cookie[1]) else POSSIBLY
            is_code = is_expression(cookie[2]) and "(" in cookie[2]
            if cookie[1].lower() not in _ATTRIBUTES and not is_code and is_secret(cookie[2], level):
                yield cookie.span(2)


def _kubernetes_data(text: str) -> Iterator[Span]:
    text, start = text.replace("\n\n", " \n"), 0  # CRLF, with every position kept
    for document in text.split("\n---"):
        end = start + len(document)
        if re.search(r"kind: Secret\b", document):
            for block in re.compile(_DATA).finditer(text, start, end):
                entries = re.compile(_ENTRY).finditer(text, *block.span(2))
                yield from (entry.span(2) for entry in entries if is_secret(entry[2], SURELY))
        start = end + len("\n---")


def _columns(text: str) -> Iterator[Span]:
    """Secrets in the columns of Markdown tables, CSV and database clients' output."""
    separator, width, levels = "", 0, dict[int, int]()
    for line in re.finditer(r"[^\n]+", text):
        if levels and line[0].count(separator) == width:
            start = line.start()
            for index, cell in enumerate(line[0].split(separator)):
                value = cell.strip(' `"*')
                if index in levels and not is_expression(value) and is_secret(value, levels[index]):
                    yield start + cell.index(value), start + cell.index(value) + len(value)
                start += len(cell) + 1
        elif line[0].strip("-+|=: "):
            separator, levels = _heading(line[0])
            width = line[0].count(separator)


def _heading(line: str) -> tuple[str, dict[int, int]]:
    """Its separator, and how surely each column holds secrets."""
    if line[-1] == "," or ", " in line or not re.fullmatch(r'[\w |,\t*"-]{3,300}', line):
        return "", {}
    separator = next((sign for sign in "|,\t" if sign in line.strip()), "")
    cells = [cell.strip(' *"') for cell in line.split(separator)] if separator else []
    levels = {
        index: names.sureness(cell) for index, cell in enumerate(cells) if cell.count(" ") < 3
    }
    if any(cell.isupper() and "_" in cell for cell in cells):  # a row that names a variable
        return "", {}
    return separator, {index: PROBABLY for index, level in levels.items() if level == SURELY}


def _inserted(text: str) -> Iterator[Span]:
    for insert in re.finditer(_INSERT, text):
        start = insert.end()
        for column in insert[1].split(","):
            if not (value := re.compile(_SQL_VALUE).match(text, start, start + 300)):
                break
            if value[1] and is_secret(value[1], names.sureness(column.strip())):
                yield value.span(1)
            start = value.end()
