"""The manual's links work, and its references and figures agree with the code."""

import re

from graphlore.catalog import CATALOG
from graphlore.log.event import FORMAT_VERSION
from graphlore.projection.changes import VERSION
from tests.manual.pages import PAGES, anchors, links
from tools import ROOT, inspection, references


def broken_links(page):
    for link in links(page):
        file, _, anchor = link.partition("#")
        target = (page.parent / file).resolve() if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_the_references_are_as_the_code_would_write_them():
    pages = references.pages()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert not stale, f"{stale} differ from the code: run `make docs`, and commit the result"


def test_the_references_notes_name_only_what_exists():
    arguments = [
        (name, a) for name, verb in CATALOG.verbs.items() for a in verb.arguments.model_fields
    ]
    existing = {
        "pages": {words.partition(" ")[0] for words in inspection.commands()},
        "arguments": {name for verb, own in arguments for name in (own, f"{verb}.{own}")},
        "metrics": inspection.metrics().keys(),
    }
    for table, notes in references.NOTES.items():
        assert not notes.keys() - existing[table], "take them out of tools/pages/notes.toml"


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [f"{page.relative_to(ROOT)}: {link}" for page in PAGES for link in broken_links(page)]
    assert not broken, "\n".join(broken)


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `log`, again\n\n[a](#the-log-again) [b](page.md#log) ![c](c.png) `[d](d.md)`\n\n"
        "| x |\n|---|\n| [e](e.md) [f](https://example.com) |\n"
    )
    assert list(broken_links(page)) == ["page.md#log", "c.png", "e.md"]


def test_the_index_leads_to_every_page():
    indexes = list(ROOT.glob("docs/**/README.md"))
    listed = {(index.parent / link).resolve() for index in indexes for link in links(index)}
    assert not {*ROOT.glob("docs/**/*.md")} - listed - {ROOT / "docs/README.md"}


def test_the_readmes_figures_are_those_of_the_benchmarks():
    def figures(text):
        return set(re.findall(r"(?<![\w@.,])\d+(?:[.,]\d+)*%?", text))

    readme, measured = ((ROOT / p).read_text("utf-8") for p in ("README.md", "docs/benchmarks.md"))
    headlines = figures(readme.partition("## How well it works")[2].partition("\n## ")[0])
    assert headlines and not headlines - figures(measured)


def test_the_format_versions_are_those_of_the_code():
    table = (ROOT / "docs/reference.md").read_text("utf-8").partition("## Format versions")[2]
    source = "".join(
        path.read_text("utf-8") for path in ROOT.glob("src/graphlore/features/**/*.py")
    )
    named = set(re.findall(r'"(graphlore-[a-z]+/\d+)"', source))
    log, projection, *others = re.findall(r"\| `(\S+)` \|", table)
    assert (int(log), int(projection), set(others)) == (FORMAT_VERSION, VERSION, named)
