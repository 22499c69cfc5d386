"""Render templates, and define their filters. Every value is escaped."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.responses import HTMLResponse

from graphlore.console import glossary
from graphlore.console.messages import reworded
from graphlore.text.plurals import counted

_RECENTLY = ((7 * 86_400, 86_400, "day"), (86_400, 3600, "hour"), (3600, 60, "minute"))
_SHORTEST_MARKED = 3


def render(template: str, status: int, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_environment.get_template(template).render(values), status)


def day(moment: str) -> str:
    at = datetime.fromisoformat(moment)
    return f"{at.day} {at:%b} {at.year}"


def minute(moment: str) -> str:
    return f"{day(moment)}, {datetime.fromisoformat(moment):%H:%M} UTC"


def ago(moment: str) -> str:
    """Within a week, how long ago; else the date."""
    seconds = (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
    for limit, length, unit in _RECENTLY:
        if length <= seconds < limit:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now" if -60 < seconds < 60 else day(moment)


def sentence(message: str) -> Markup:
    """An error's message as a sentence, in the reader's words."""
    said = reworded(message)
    pieces = re.split(r"`([^`]+)`", said[:1].upper() + said[1:].rstrip(".") + ".")
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if number % 2 else piece
        for number, piece in enumerate(pieces)
    )


def signals(hit: Mapping[str, Any]) -> list[tuple[str, float]]:
    """Each signal's share of a hit's score, the largest first."""
    shares: dict[str, float] = defaultdict(float)
    for name, share in hit["why"].items():
        shares[name if hit["session"] else glossary.ECHOES.get(name, name)] += share
    return sorted(shares.items(), key=lambda pair: -pair[1])


def matches(text: str, stems: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is a word that was searched for."""
    wanted = [re.escape(stem) for stem in stems if len(stem) >= _SHORTEST_MARKED]
    pieces = re.split(rf"(?i)\b((?:{'|'.join(wanted)})\w*)", text) if wanted else [text]
    return ((piece, number % 2 == 1) for number, piece in enumerate(pieces))


def citations(text: str) -> Iterator[tuple[str, bool]]:
    """A text reply in pieces, each with whether it is the id that begins a line."""
    pieces = re.split(r"(?m)(?<=^\[)([a-z][a-z0-9]{11})(?= )", text)
    return ((piece, number % 2 == 1) for number, piece in enumerate(pieces))


def indented(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


_environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.globals["glossary"] = glossary
_environment.filters["zip"] = zip
_environment.filters |= {
    each.__name__: each
    for each in (day, minute, ago, counted, sentence, signals, matches, citations, indented)
}
