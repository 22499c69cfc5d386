"""Markdown and plain text."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from graphlore.features.importer.readers.blocks import Block, gather, paragraphs
from graphlore.features.importer.readers.format import Document, File, Format
from graphlore.features.importer.readers.front_matter import described_by, fields_and_body, text_of

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")
TEXT_SUFFIXES = (".txt", ".text", ".rst", ".adoc")
SUFFIXES = MARKDOWN_SUFFIXES + TEXT_SUFFIXES
GUIDE_BEGIN, GUIDE_END = "<!-- graphlore:begin -->", "<!-- graphlore:end -->"

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_RST_HEADING = re.compile(
    r"^(?P<over>[-=~^*#+]{3,}+ *+\n *+)?(?P<title>\S.*+)\n(?P<mark>[-=~^*#+])(?P=mark){2,}+ *+$",
    re.MULTILINE,
)
_ASCIIDOC_HEADING = re.compile(r"^(?P<marks>={1,6})[ \xa0](?P<title>.+)", re.MULTILINE)


def markdown_blocks(text: str) -> Iterator[Block]:
    from markdown_it import MarkdownIt

    lines, done = text.split("\n"), 0
    tokens = (
        MarkdownIt().disable("inline").parse(text.replace("#\xa0", "# "))
    )  # a common slip on Macs
    for token, inside in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            start, end = token.map
            yield from paragraphs("\n".join(lines[done:start]), done + 1)
            yield Block(" ".join(inside.content.split()), start + 1, level=int(token.tag[1]))
            done = end
    yield from paragraphs("\n".join(lines[done:]), done + 1)


def blocks_of(suffix: str, text: str) -> Iterator[Block]:
    """Paragraphs and headings, in the markup that the suffix names."""
    return {".rst": _rst_blocks, ".adoc": _asciidoc_blocks}.get(suffix, markdown_blocks)(text)


def _rst_blocks(text: str) -> Iterator[Block]:
    """A heading's level is the order in which its style of underline first appears."""
    styles: dict[tuple[bool, str], int] = {}

    def level(heading: re.Match[str]) -> int:
        return styles.setdefault((bool(heading["over"]), heading["mark"]), len(styles) + 1)

    return _split_at(_RST_HEADING, text, level)


def _asciidoc_blocks(text: str) -> Iterator[Block]:
    return _split_at(_ASCIIDOC_HEADING, text, lambda heading: len(heading["marks"]))


def _split_at(
    headings: re.Pattern[str], text: str, level: Callable[[re.Match[str]], int]
) -> Iterator[Block]:
    line, done = 1, 0
    for heading in headings.finditer(text):
        yield from paragraphs(text[done : heading.start()], line)
        line += text.count("\n", done, heading.start())
        yield Block(" ".join(heading["title"].split()), line, level=level(heading))
        line, done = line + heading[0].count("\n"), heading.end()
    yield from paragraphs(text[done:], line)


def _without_guide(text: str) -> str:
    """Blank the guide that `init` adds to an agent's instructions: it is not about the project."""
    before, _, rest = text.partition(GUIDE_BEGIN)
    guide, end, after = rest.partition(GUIDE_END)
    return before + "\n" * guide.count("\n") + after if end else text


def _read_markdown(file: File) -> Iterator[Document]:
    fields, body = fields_and_body(_without_guide(file.text))
    blocks, described = list(markdown_blocks(body)), described_by(fields)
    if blocks and not blocks[0].level and (title := text_of(fields, "title")):
        blocks.insert(0, Block(title, blocks[0].line))  # it stands for the missing heading
    passages = [passage | described for passage in gather(blocks)]
    yield Document(passages, saved_at=file.saved_at if fields else None)


def _read_text(file: File) -> Iterator[Document]:
    yield Document(gather(paragraphs(file.text)))


def _is_text(file: File) -> bool:
    """True for any file that does not look like JSON, such as LICENSE or .env."""
    if file.suffix in TEXT_SUFFIXES:
        return True
    opening = "".join(file.opening.split())
    is_json = file.suffix in _JSON_SUFFIXES or file.objects or opening.startswith(("{", "[{"))
    return bool(opening) and not is_json


MARKDOWN = Format(
    "markdown", lambda file: file.suffix in MARKDOWN_SUFFIXES, _read_markdown, MARKDOWN_SUFFIXES
)
TEXT = Format("text", _is_text, _read_text, TEXT_SUFFIXES)
