"""Markdown: what a model reads and a person who sees it rendered does not, and where it leads."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from graphlore.features.skills.signs import Sign, leaves_folder

_INVISIBLE_STYLE = re.compile(
    r"display:none|visibility:(?:hidden|collapse)|(?:left|top|indent):-\d{3}"
    r"|(?:opacity|font-size|height|width):0*\.?0+(?![.\d])|font-size:[0-2](?:\.\d+)?p[xt]"
    r"|(?<!-)color:(?:transparent|white|#fff)"
)
_UNSHOWN_TAGS = {"script", "style", "template", "noscript", "iframe", "object", "embed"}
_FRONT_MATTER = re.compile(r"---\n(.*?)\n---\n", re.DOTALL)
_HOOKS = re.compile(r"""(?:^|[{,])[ \t]*["']?hooks["']?[ \t]*:""", re.MULTILINE)
_RUN_ON_LOADING = re.compile(r"(?:^|(?<=\s))!`[^`\n]+`|^[ \t]*```!", re.MULTILINE)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """It would drop `file:` links, which are the very ones to see."""
        return True


def scan(source: bytes, name: str) -> Iterator[Sign]:
    text = source.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    # Agent clients run these by themselves, with no call of a tool.
    if (front := _FRONT_MATTER.match(text)) and _HOOKS.search(front[1]):
        yield Sign("shell-call", 1, "its front matter declares hooks")
    for number, line in enumerate(text.split("\n"), 1):
        if _RUN_ON_LOADING.search(line):
            yield Sign("shell-call", number, "a command runs when the skill is loaded")

    found: dict[str, Any] = {}
    shown = set()
    for number, token in _tokens(_Parser("commonmark").parse(text, found)):
        if token.type in ("html_block", "html_inline"):
            yield from _Html(token.content, number, name).signs
        elif token.type in ("link_open", "image"):
            target = str(token.attrs.get("href", token.attrs.get("src", "")))
            shown.add((target, token.attrs.get("title", "")))
            yield from _link(target, number, name)
    for definition in [*found.get("references", {}).values(), *found.get("duplicate_refs", ())]:
        if (definition["href"], definition["title"]) not in shown:
            yield Sign("hidden-text", definition["map"][0] + 1, "a link definition is never shown")


def _tokens(blocks: list[Token]) -> Iterator[tuple[int, Token]]:
    for block in blocks:
        number = block.map[0] + 1 if block.map else 1
        yield number, block
        for token in block.children or ():
            yield number, token
            number += token.type in ("softbreak", "hardbreak")


def _link(target: str, line: int, file: str) -> Iterator[Sign]:
    is_on_the_web = target.startswith("//")
    if not is_on_the_web and leaves_folder(unquote(target.partition("#")[0]), file):
        yield Sign("link-out", line, "it links to a file outside the skill")


class _Html(HTMLParser):
    def __init__(self, html: str, first_line: int, file: str) -> None:
        super().__init__()
        self.signs: list[Sign] = []
        self._first_line, self._file = first_line, file
        # One that is left open hides the rest of the page, and a parser may not report it.
        if comment := re.search(r"<[!?]", html):
            line = first_line + html.count("\n", 0, comment.start())
            self.signs.append(Sign("hidden-text", line, "an HTML comment is not shown"))
        self.feed(html.replace("<![", "<!"))  # a marked section can make the parser raise

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        line, given = self._first_line + self.getpos()[0] - 1, dict(reversed(attrs))
        style = "".join((given.get("style") or "").lower().split())
        if tag in _UNSHOWN_TAGS or "hidden" in given or _INVISIBLE_STYLE.search(style):
            self.signs.append(Sign("hidden-text", line, f"the content of <{tag}> is not shown"))
        for target in filter(None, (given.get("href"), given.get("src"))):
            self.signs += _link(target, line, self._file)
