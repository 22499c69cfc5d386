"""A shared memory's file: a few lines of front matter, then its text."""

import re
from typing import Any

from graphlore.errors import InvalidInput
from graphlore.features.importer.readers.front_matter import front_matter_fields, split_front_matter
from graphlore.features.privacy.detection.names import SURELY, sureness
from graphlore.features.privacy.detection.values import reads_as_words
from graphlore.features.privacy.masking import MASK
from graphlore.index.source_location import SHARED_FOLDER

FOLDER = SHARED_FOLDER
MAX_FILE_BYTES = 64 * 1024
MAX_FILES = 5000
MAX_FOLDER_BYTES = 4 * 1024 * 1024

_FIELDS = ("id", "kind", "date", "about", "tags", "facts")
_SLUG_CHARS = 50


def file_name(text: str, id: str) -> str:
    """Name a file for the text's first words. It stops at any word that may introduce a secret."""
    words = []
    for word in re.findall(r"[A-Za-z0-9_]+", text[: 2 * _SLUG_CHARS]):
        if word == MASK.strip("[]") or not (word.isdigit() or reads_as_words(word)):
            break
        words.append(word.lower().replace("_", "-").strip("-"))
        if sureness(word) == SURELY:
            break
    slug = "-".join(filter(None, words))
    if len(slug) > _SLUG_CHARS:
        slug = slug[:_SLUG_CHARS].rpartition("-")[0]
    return f"{slug or 'memory'}-{id}.md"


def is_memory_file(name: str) -> bool:
    return name.lower().endswith(".md") and name.lower().rpartition("/")[2] != "readme.md"


def render(fields: dict[str, Any], text: str) -> str:
    import yaml

    present = {name: fields[name] for name in _FIELDS if fields.get(name)}
    return f"---\n{yaml.safe_dump(present, sort_keys=False, allow_unicode=True)}---\n\n{text}\n"


def parse(content: str) -> tuple[dict[str, Any], str]:
    """Return the known fields and the text. Others, such as `pin` or `key`, are ignored."""
    front_matter, text = split_front_matter(content)
    fields = front_matter_fields(front_matter)
    if not text.strip():
        raise InvalidInput("it has no text")
    return {name: fields[name] for name in _FIELDS if fields.get(name)}, text.strip()
