"""The YAML at the top of a Markdown file, and the date, kind and tags that it gives."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from graphlore.errors import InvalidInput
from graphlore.text.names.spellings import plain_kind
from graphlore.text.times.moments import parse_moment
from graphlore.util.validation import MAX_TAGS

_FRONT_MATTER = re.compile(
    r"\s*+---[ \t]*\n(?=[\w#\"'-])(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE
)
_FIELD = re.compile(r"^[ \t]*+([\w-]++):(?:[ \t]++(.*)|$)", re.MULTILINE)
_DATES = ("date", "at", "modified", "updated", "last_updated", "created", "created_at")
_KINDS = ("decision", "gotcha", "fact", "preference", "procedure", "question", "note")
_NEVER_A_FILES = ("turn", "commit", "episode", "link")
_MOST_CHARS = 100  # of a kind or a tag


def split_front_matter(text: str) -> tuple[str, str]:
    """Return the front matter and the rest. Blank lines pad the rest, to keep line numbers."""
    if found := _FRONT_MATTER.match(text):
        return found[1], "\n" * found[0].count("\n") + text[found.end() :]
    return "", text


def front_matter_fields(front_matter: str) -> dict[str, Any]:
    """Parse YAML, keeping all values as text: `no` is not false, nor `1.10` a number."""
    if not front_matter:
        return {}
    import yaml

    try:
        fields = yaml.load(front_matter, yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        cause = getattr(error, "problem", "it cannot be read")
        raise InvalidInput(f"its front matter is not YAML: {cause}") from None
    if not isinstance(fields, dict):
        raise InvalidInput("its front matter should be lines such as `kind: decision`")
    return {name.strip().lower(): value for name, value in fields.items()}


def fields_and_body(text: str) -> tuple[dict[str, Any], str]:
    """For files written by hand or by a model, where a stray colon must not cost the document."""
    front_matter, body = split_front_matter(text)
    if not _FIELD.search(front_matter):  # it is prose between two rules
        return {}, text
    try:
        fields = front_matter_fields(front_matter)
    except InvalidInput:
        fields = {name.lower(): value.strip(" \"'") for name, value in _FIELD.findall(front_matter)}
    nested = fields.get("metadata")
    return (
        {k.lower(): v for k, v in nested.items()} if isinstance(nested, dict) else {}
    ) | fields, body


def text_of(fields: dict[str, Any], *names: str) -> str:
    """The first of these fields that is text, on one line."""
    values = (fields.get(name) for name in names)
    return next((" ".join(v.split()) for v in values if isinstance(v, str) and v.strip()), "")


def described_by(fields: dict[str, Any]) -> dict[str, Any]:
    """What each passage of the file takes from them. A value that cannot be used is left out."""
    kind = plain_kind(text_of(fields, "kind")[:_MOST_CHARS])
    kind = known_kind(text_of(fields, "type")) if kind in ("", *_NEVER_A_FILES) else kind
    tags = tags_in([fields.get("tags"), fields.get("tag")])
    found = {"at": past_date(fields.get(name) for name in _DATES), "kind": kind, "tags": tags}
    return {name: value for name, value in found.items() if value}


def known_kind(word: str) -> str:
    """Other tools have types of their own, such as `post`. Those give no kind."""
    return kind if (kind := plain_kind(word)) in _KINDS else ""


def past_date(values: Iterable[object]) -> datetime | None:
    """The first that can be read. One in the future would hide its memory until then."""
    for value in values:
        with suppress(ValueError):
            if isinstance(value, str) and (at := parse_moment(value)) <= datetime.now(UTC):
                return at
    return None


def tags_in(values: Iterable[object]) -> list[str]:
    """From lists, or from text with commas or hash signs between the tags."""
    flat = (each for value in values for each in (value if isinstance(value, list) else [value]))
    parts = (part for each in flat if isinstance(each, str) for part in re.split(r",|\s#", each))
    tags = (part.strip(" \t\n[]\"'#").lower() for part in parts)
    return list(dict.fromkeys(tag for tag in tags if 0 < len(tag) <= _MOST_CHARS))[:MAX_TAGS]
