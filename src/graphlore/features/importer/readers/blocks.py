"""A document's paragraphs, gathered into passages that each make sense alone."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from graphlore.text.passages import PASSAGE_CHARS, passages

_HEADING_CHARS = 200
_PARAGRAPH = re.compile(r"^[^\S\n]*+\S.*(?:\n[^\S\n]*+\S.*)*", re.MULTILINE)


class Block(NamedTuple):
    text: str
    line: int | None = None
    page: int | None = None
    level: int = 0  # of a heading, from 1


def paragraphs(text: str, first_line: int = 1) -> Iterator[Block]:
    line, done = first_line, 0
    for paragraph in _PARAGRAPH.finditer(text):
        line, done = line + text.count("\n", done, paragraph.start()), paragraph.start()
        yield Block("\n".join(each.rstrip() for each in paragraph[0].split("\n")), line)


def on_page(text: str, page: int) -> list[Block]:
    return [Block(block.text, page=page) for block in paragraphs(text)]


def gather(blocks: Iterable[Block]) -> list[dict[str, Any]]:
    """Join blocks into passages. None crosses a heading or a page, so edits stay local."""
    gathered: list[dict[str, Any]] = []
    above: list[Block] = []
    is_open = has_body = False

    def begin(text: str, at: Block) -> None:
        heading = " > ".join(each.text for each in above)[-_HEADING_CHARS:]
        gathered.append({"text": f"{heading}\n{text}".strip(), "line": at.line, "page": at.page})

    for block in chain.from_iterable(map(_pieces, blocks)):
        if block.level:
            if above and not has_body and above[-1].level >= block.level:
                begin("", above[-1])  # the heading is all that its section says
            above = [*(each for each in above if each.level < block.level), block]
            is_open = has_body = False
            continue
        last = gathered[-1] if is_open else None
        if last and last["page"] == block.page and len(last["text"] + block.text) < PASSAGE_CHARS:
            last["text"] += f"\n\n{block.text}"
        else:
            begin(block.text, block)
        is_open = has_body = True
    if above and not has_body:
        begin("", above[-1])
    return gathered


def _pieces(block: Block) -> Iterator[Block]:
    text, line, done = block.text, block.line, 0
    for piece in passages(text):
        start = text.index(piece, done)
        line = line and line + text.count("\n", done, start)
        yield block._replace(text=piece, line=line, level=0 if done else block.level)
        line, done = line and line + piece.count("\n"), start + len(piece)
