"""The manual's pages, parsed."""

import re
from collections import Counter
from functools import cache

from markdown_it import MarkdownIt

from tools import ROOT

PAGES = sorted({*ROOT.glob("*.md"), *ROOT.glob("[!.]*/README.md"), *ROOT.glob("docs/**/*.md")})


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def blocks(page, *languages):
    return [each for each in tokens(page) if each.type == "fence" and each.info in languages]


def inline(page):
    return [child for token in tokens(page) for child in token.children or ()]


def spans(page, start):
    code = (each.content for each in inline(page) if each.type == "code_inline")
    return [span for span in code if span.startswith(start)]


def links(page):
    found = (each.attrGet("href") or each.attrGet("src") for each in inline(page))
    return [link for link in found if link and not re.match(r"\w+:", link)]


def anchors(page):
    """As GitHub makes them of headings."""
    parsed, seen, found = tokens(page), Counter(), set()
    for place, token in enumerate(parsed):
        if token.type == "heading_open":
            words = "".join(child.content for child in parsed[place + 1].children)
            slug = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
            found.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
            seen[slug] += 1
    return found
