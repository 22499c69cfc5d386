"""Other tools' memories in Markdown: Claude Code's memory folder, and basic-memory's notes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from graphlore.errors import InvalidInput
from graphlore.features.importer.readers.blocks import Block, gather
from graphlore.features.importer.readers.format import Document, File, Format
from graphlore.features.importer.readers.front_matter import (
    described_by,
    fields_and_body,
    known_kind,
    past_date,
    tags_in,
    text_of,
)
from graphlore.features.importer.readers.lines import can_name_an_entity
from graphlore.features.importer.readers.prose import markdown_blocks

_CLAUDE_KINDS = {"feedback": "preference", "user": "fact", "project": "fact", "reference": "fact"}
_ONE_MEMORY_CHARS = 4000  # a longer note is cut at its headings
_INDEX_ENTRY = re.compile(r"(?m)^[ \t]*+[-*] \[[^\[\]\n]*+\]\(([^()\n/]++)\).*")

# Not a task's checkbox, nor a link.
_OBSERVATION = re.compile(r"[ \t]*+[-*+] \[(?![ xX/-]\])([^\[\]()]{1,60})\] ++(\S.*)")
_RELATION = re.compile(r'[ \t]*+[-*+] (?:"?([\w -]{1,60}?)"? )?\[\[([^\[\]]++)\]\] *+(\(.*)?')
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*+)")
_WIKI_LINK = re.compile(r"\[\[([^\[\]|]++)(?:\|[^\[\]]*+)?\]\]")
_STANDARD_HEADING = re.compile(r"#++\s*+(?:observations|relations)\s*+", re.IGNORECASE)


def _fields(file: File) -> dict[str, Any]:
    with suppress(InvalidInput):  # the Markdown reader says what is wrong
        if file.suffix == ".md" and file.opening.startswith("---"):
            return fields_and_body(file.text)[0]
    return {}


def _is_claudes(file: File) -> bool:
    if file.suffix == ".md" and file.path.absolute().match("*claude*/projects/*/memory/*"):
        return True
    fields = _fields(file)
    has_its_type = text_of(fields, "type") in _CLAUDE_KINDS
    return "originsessionid" in fields or (
        has_its_type and fields.keys() >= {"name", "description"}
    )


def _read_claudes(file: File) -> Iterator[Document]:
    """A file holds one memory. MEMORY.md lists the others, and may hold notes of its own."""
    fields, body = fields_and_body(file.text)
    if file.path.name == "MEMORY.md":
        body = _INDEX_ENTRY.sub(lambda entry: "" if entry[1].endswith(".md") else entry[0], body)
    type = text_of(fields, "type")
    described: dict[str, object] = {
        "at": past_date([file.saved_at.isoformat()]),
        "kind": _CLAUDE_KINDS.get(type, "note"),
    }
    described |= described_by(fields) | {"tags": tags_in([fields.get("tags"), type])}
    title, said = text_of(fields, "name"), body.strip() or text_of(fields, "description")
    if fields and 0 < len(said) <= _ONE_MEMORY_CHARS:
        passages = [{"text": f"{title}\n{said}".strip(), "line": 1}]
    else:
        passages = _prose(title, body)
    yield Document([passage | described for passage in passages], saved_at=file.saved_at)


def _is_basic_memorys(file: File) -> bool:
    """A static site's pages have a permalink too, but theirs starts with a slash."""
    fields = _fields(file)
    if permalink := text_of(fields, "permalink"):
        return not permalink.startswith("/") and "layout" not in fields
    return "title" in fields and any(map(_STANDARD_HEADING.fullmatch, file.text.split("\n")))


def _read_basic_memorys(file: File) -> Iterator[Document]:
    """Each observation is a memory, and each relation a link. The rest is cut into passages."""
    fields, body = fields_and_body(file.text)
    title, described = text_of(fields, "title") or file.path.stem, described_by(fields)
    described["about"] = about = [title] if can_name_an_entity(title) else []
    observations, links, rest, is_code = [], [], [], False
    for number, line in enumerate(body.split("\n"), 1):
        is_code ^= line.lstrip().startswith(("```", "~~~"))
        if is_code:
            rest.append(line)
            continue
        plain = re.sub(r"[^\S\t]", " ", line)  # editors put in non-breaking spaces
        observation, relation = _OBSERVATION.fullmatch(plain), _RELATION.fullmatch(plain)
        if observation:
            own = _observation(title, observation[1], observation[2], described.get("tags", []))
            observations.append(described | own | {"line": number})
        target = relation[2].partition("|")[0].strip() if relation else ""
        if is_linked := bool(relation and about and can_name_an_entity(target)):
            assert relation
            name = " ".join((relation[1] or "").replace("_", " ").split()) or "links to"
            links.append({"source": title, "relation": name, "target": target, "line": number})
            is_linked = not relation[3]  # a remark on it stays in the text
        is_taken = observation or is_linked or _STANDARD_HEADING.fullmatch(line)
        rest.append("" if is_taken else _WIKI_LINK.sub(r"\1", line))
    passages = [passage | described for passage in _prose(title, "\n".join(rest))] + observations
    passages.sort(key=lambda passage: passage["line"])
    yield Document(passages, links=links, saved_at=file.saved_at)


def _observation(title: str, category: str, said: str, tags: list[str]) -> dict[str, Any]:
    """Tags at its end are only tags. One in the middle is also a word of the sentence."""
    words, kind = said.split(), known_kind(category)
    while len(words) > 1 and _TAG.fullmatch(words[-1]):
        words.pop()
    return {
        "text": f"{title}: " + _WIKI_LINK.sub(r"\1", " ".join(words)),
        "kind": kind or "fact",
        "tags": tags_in([tags, _TAG.findall(said), "" if kind else category]),
    }


def _prose(title: str, body: str) -> list[dict[str, Any]]:
    """Passages under the title. Headings with nothing left beneath them give none."""
    blocks = list(markdown_blocks(body))
    if title and blocks and blocks[0].level != 1:
        blocks.insert(0, Block(title, 1, level=1))
    headings = {block.line for block in blocks if block.level} - {
        b.line for b in blocks if not b.level
    }
    return [passage for passage in gather(blocks) if passage["line"] not in headings]


CLAUDE_MEMORY = Format("claude-memory", _is_claudes, _read_claudes, (".md",))
BASIC_MEMORY = Format("basic-memory", _is_basic_memorys, _read_basic_memorys, (".md",))
