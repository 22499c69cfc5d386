"""Importing files that get edited: prose, decision records, PDF, Word and images."""

import shutil
from contextlib import closing

import docx
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

import graphlore
from conftest import require
from graphlore.catalog import CATALOG
from graphlore.features.importer.readers.blocks import gather
from graphlore.features.importer.readers.format import locate
from graphlore.features.importer.readers.prose import markdown_blocks
from graphlore.features.importer.verbs import import_decision_records
from graphlore.index.source_location import source_name
from graphlore.projection.decisions import digest
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings
from tests.features.importer.inputs import counts, current, json_lines, kept_texts
from tests.processes import git, texts
from tests.remote.team_server import files_holding

GUIDE = "# Guide\n\n## Queue\nJobs use Celery.\n\n## Cache\n```\n# not a heading\n```\n"


def places(memory, unit="line"):
    return sorted((each["source"][unit], each["text"]) for each in current(memory))


def test_an_edited_document_supersedes_its_old_passages(memory, repository):
    guide = repository / "guide.md"
    guide.write_text(GUIDE)
    assert counts(memory.import_(guide)) == (2, 0, 0)
    assert "in guide.md:4] Guide > Queue" in memory.recall("Celery", format="text")
    guide.write_bytes(b"\xef\xbb\xbf" + GUIDE.replace("\n", " \r\n").encode())
    assert counts(memory.import_(guide)) == (0, 2, 0)

    guide.write_text(GUIDE.replace("Celery.", "Dramatiq,\nnow."))
    memory.import_(guide)
    assert texts(memory.recall("jobs")) == ["Guide > Queue\nJobs use Dramatiq,\nnow."]
    assert memory.recall("Celery", history=True)["hits"][0]["flags"] == ["superseded"]
    assert memory.recall("cache heading")["hits"][0]["source"]["line"] == 8

    guide.write_text("")
    assert memory.import_(guide)["removed"] == 2
    assert memory.recall("jobs cache")["hits"] == []
    guide.write_text(GUIDE)
    assert counts(memory.import_(guide)) == (2, 0, 0)
    assert texts(memory.recall("jobs")) == ["Guide > Queue\nJobs use Celery."]


def test_what_a_user_took_back_stays_out_wherever_it_moves(local, repository):
    notes, words = repository / "notes.md", "# A\nOne\n# B\nTwo\n# C\nThree\n"
    notes.write_text(words)
    local.import_(notes)
    three, two, one = (each["id"] for each in current(local))
    local.forget(one)
    local.retract(two)
    local.remember("Four", supersedes=three)
    notes.write_text(f"Zero\n{words}")
    assert counts(local.import_(notes)) == (1, 3, 0)
    assert kept_texts(local) == ["Four", "Zero"]


def test_forgetting_a_passage_reaches_its_copies_from_earlier_editions(local, repository, home):
    notes = repository / "notes.md"
    for text in ("Canary", "Finch", "Canary", "Wren", "Canary"):
        notes.write_text(text)
        assert local.import_(notes)["imported"] == 1
    local.forget(current(local)[0]["id"])
    assert files_holding(home, "Canary") == []
    assert local.verify()["ok"]


def test_a_folder_loses_deleted_files_and_a_worktree_adds_nothing(local, repository, tmp_path):
    for name in ("a.md", "b.txt", "build.md", "LICENSE"):
        (repository / name).write_text(f"About {name}")
    (repository / "latin.txt").write_bytes(b"Fine\ncaf\xe9")
    (repository / ".gitignore").write_text("build.md")
    git(repository, "add", "--all")
    git(repository, "commit", "-m", "Add")
    local.import_("LICENSE")
    (error,) = local.import_(".", files=True)["errors"]
    assert "latin.txt: line 2 is not UTF-8" in error
    git(repository, "worktree", "add", tmp_path / "other")
    assert counts(local.import_(tmp_path / "other/a.md")) == (0, 1, 0)
    (repository / "a.md").unlink()
    assert local.import_(".", files=True)["removed"] == 1
    assert kept_texts(local) == ["About LICENSE", "About b.txt"]


def test_sources_are_found_by_digest_even_after_a_push(local, repository, tmp_path):
    guide = repository / "guide.md"
    for text in ("One", "Two", "One"):
        guide.write_text(text)
        local.import_(guide)
    records = json_lines(repository / "notes.txt", {"text": "Three"})
    local.import_(records)
    assert "source" not in local.recall("Three")["hits"][0]
    assert " in " not in local.recall("Three", format="text")
    local.push(to=tmp_path / "there")
    with graphlore.open(home=tmp_path / "there") as there:
        assert kept_texts(there) == ["One", "Three"]
        assert there.import_(guide)["imported"] == there.import_(records)["imported"] == 0
    with closing(Workspace(load_settings(home=tmp_path / "there"), CATALOG)) as workspace:
        journal = workspace.project().journal
        names = [source_name(locate(path).fields()) for path in (guide, records)]
        with journal.reading() as db:
            counts = dict(db.execute("SELECT source, count(*) FROM sourced GROUP BY source"))
        assert [counts[digest(journal.chain.keys, None, "source", n)] for n in names] == [3, 1]


def record(folder, number, status, date="2024-01-01"):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{number:04}-queue.md"
    sections = f"## Status\n\n{status}\n\n## Context\n\nJobs.\n\n## Decision\n\nQueue {number}.\n"
    path.write_text(f"# {number}. Queue\n\nDate: {date}\n\n{sections}")
    return path


@pytest.mark.parametrize("order", [1, -1])
def test_decision_records_supersede_each_other_in_any_order(local, repository, order):
    folder = repository / "doc/adr"
    paths = [
        record(folder, 1, "Superseded by [the next](0002-queue.md)"),
        record(folder, 2, "Accepted", "2024-02-01"),
        record(folder, 3, "Accepted\n\nSupersedes ADR-0002", "2024-03-01"),
        record(folder, 4, "Accepted\n\nPartly supersedes ADR-0003", "2024-04-01"),
        record(folder, 5, "Proposed\n\nSupersedes ADR-0004", "2024-05-01"),
    ]
    for path in paths[::order]:
        local.import_(path)
    assert [text[:5] for text in kept_texts(local, kind="decision")] == ["ADR 3", "ADR 4"]
    assert texts(local.recall("queue", as_of="2024-02-15")) == [
        "ADR 2: Queue\n\nDecision: Queue 2.\n\nContext: Jobs."
    ]
    retyped = paths[2].read_text().replace("\n", "  \r\n").replace("# ", "#\xa0")
    paths[2].write_bytes(retyped.encode())
    assert counts(local.import_(folder)) == (0, 5, 0)


def test_a_link_to_another_folders_record_retires_none_in_this_one(local, repository):
    record(repository / "web/adr", 1, "Accepted")
    record(repository / "api/adr", 1, "Accepted")
    record(repository / "api/adr", 2, "Supersedes [1. Queue](../../web/adr/0001-queue.md)")
    local.import_(repository / "api/adr")
    assert len(current(local)) == 2


def test_a_repositorys_decision_records_are_found(local, repository):
    record(repository / "docs/architecture", 1, "Accepted")
    (repository / "docs/decisions").mkdir()
    madr = "---\nstatus: accepted\ndate: 2024-06-01\n---\n# Cache\n## Decision Outcome\nRedis.\n"
    for name in ("cache.md", "adr-template.md"):
        (repository / "docs/decisions" / name).write_text(madr)
    (repository / "docs/01-intro.md").write_text("# Welcome")
    with closing(Workspace(load_settings(), CATALOG)) as workspace:
        assert import_decision_records(workspace).data["formats"] == {"decision-record": 2}
    assert [each["at"][:10] for each in current(local)] == ["2024-06-01", "2024-01-01"]


def text_pdf(path, *pages):
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for text in pages:
        drawn, contents = f"BT /F 12 Tf 20 100 Td ({text}) Tj ET", len(objects) + 2
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]{font}/Contents {contents} 0 R>>"
        )
        objects.append(f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF")
    with closing(pypdfium2.PdfDocument(path.read_bytes())) as repaired:  # it adds the index
        repaired.save(path)
    return path


def test_a_pdf_is_cited_by_page(local, repository):
    local.import_(
        text_pdf(repository / "spec.PDF", "Invoices are monthly.", "Refunds take a week.")
    )
    assert "in spec.PDF p.2] Refunds take a week." in local.recall("refunds", format="text")


def test_a_word_document_is_cited_by_page(local, repository):
    document = docx.Document()
    document.add_heading("Billing")
    document.add_paragraph("Invoices are monthly.")
    document.add_page_break()
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Refunds", "A week"
    document.save(repository / "spec.docx")
    local.import_(repository / "spec.docx")
    expected = [(1, "Billing\nInvoices are monthly."), (2, "Billing\nRefunds | A week")]
    assert places(local, "page") == expected


def test_word_gives_tracked_changes_and_content_controls_and_a_merged_cell_once(local, repository):
    document, w = docx.Document(), docx.oxml.ns.nsdecls("w")
    run = '<w:r><w:t xml:space="preserve">{}</w:t></w:r>'.format
    struck = "<w:del><w:r><w:delText>month</w:delText></w:r></w:del>"
    control = f"<w:sdtPr/><w:sdtContent><w:p>{run('Ask billing.')}</w:p></w:sdtContent>"
    for place, xml in enumerate(
        [
            f"<w:p {w}>{run('Refunds take a ')}{struck}<w:ins>{run('week')}</w:ins></w:p>",
            f"<w:sdt {w}>{control}</w:sdt>",
        ]
    ):
        document.element.body.insert(place, docx.oxml.parse_xml(xml))
    cells = document.add_table(1, 3).rows[0].cells
    cells[0].merge(cells[1]).text, cells[2].text = "Fee", "None"
    document.save(repository / "spec.docx")
    local.import_(repository / "spec.docx")
    assert kept_texts(local) == ["Refunds take a week\n\nAsk billing.\n\nFee | None"]


@pytest.mark.parametrize("name", ["board.png", "scan.pdf"])
def test_images_and_scans_are_read_by_tesseract(local, repository, name):
    require(None if shutil.which("tesseract") else "tesseract is not installed")
    image = Image.new("RGB", (600, 100), "white")
    ImageDraw.Draw(image).text(
        (20, 25), "Never deploy on Friday", "black", ImageFont.load_default(44)
    )
    image.save(repository / name, resolution=300)
    local.import_(repository / name)
    assert places(local, "page") == [(1, "Never deploy on Friday")]


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.png", "a.bin"])
def test_a_damaged_file_is_refused_by_name(local, repository, name):
    (repository / name).write_bytes(b"not\0th\xe4t")
    with pytest.raises(graphlore.InvalidInput, match=f"{name}: it "):
        local.import_(name)


@settings(max_examples=50)
@given(st.lists(st.sampled_from(["#", "# ", "===", "```", "\n", "\n\n", " ", "W", "long " * 150])))
def test_passages_lose_no_words_and_cite_their_lines(parts):
    text = "".join(f"w{number}x " if part == "W" else part for number, part in enumerate(parts))
    lines, gathered = text.split("\n"), gather(markdown_blocks(text))
    for number, line in enumerate(lines, 1):
        for word in (word for word in line.split() if word[0] == "w"):
            assert any(word in passage["text"] for passage in gathered), number
    assert all(lines[passage["line"] - 1].strip() for passage in gathered)
