"""Decision records in the many ways that teams write them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.checkout.ignore_rules import Ignored
from graphlore.features.importer.readers import decision_records, prose
from graphlore.features.importer.readers.format import File, ImportContext
from graphlore.settings import load_settings
from tests.features.importer.inputs import current


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return folder


def record(title, status, front=""):
    return (
        f"{front}# {title}\n\n## Status\n\n{status}\n\n## Context\n\nFiles.\n\n## Decision\n\nSo.\n"
    )


def read(folder, name, home):
    context = ImportContext(load_settings(), Ignored(home, folder), [])
    (document,) = decision_records.FORMAT.read(File(folder / name, context))
    return document


def test_a_dated_name_gives_a_record_its_number_date_and_successor(memory, tmp_path):
    body = "## Status\n\n{}\n\n## Decision\n\nUploads use {}.\n".format
    files = {
        "2021-02-03_004-ftp.md": "---\ntitle: |\n  4. Use\n  FTP\n---\n"
        + body("Superseded by [the next](/adr/9)", "FTP"),
        "2022-05-06_009-s3.md": "# Use S3\n" + body("Accepted", "S3"),
    }
    memory.import_(write(tmp_path / "adr", files), files=True)
    (now,) = memory.recall("uploads")["hits"]
    assert (now["text"].split("\n")[0], now["at"][:10]) == ("ADR 9: Use S3", "2022-05-06")
    (then,) = memory.recall("uploads", as_of="2021-06-01")["hits"]
    assert then["text"].startswith("ADR 4: Use FTP (status: Superseded")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("⌛ Superseded [0019](0019-s3.md)", "✅ Accepted"),
        ("Accepted", "Accepted. Superseded [0004](0004-ftp.md)."),
        ("Accepted", "Superseded ADR-4"),
        ("Superseded (never built) by [this](/adr/19)", "Accepted"),
        ("Superseded on 2024-01-02 by ADR 19", "Accepted"),
        ("~~Accepted~~ Superceded by\n[S3](../adr/0019-s3/)", "Accepted"),
        ("Superseded by:\n\n- [S3](https://example.com/adr/0019-s3.md#top)", "Accepted"),
        ("Replaced by [[0019-s3]]", "Accepted"),
        ("Accepted", "Proposed 2024-01-01\nAccepted 2024-02-01\n\nObsoletes #4"),
    ],
)
def test_supersession_is_read_however_it_is_worded(tmp_path, home, old, new):
    files = {"0004-ftp.md": record("FTP", old), "0019-s3.md": record("S3", new)}
    successor = read(write(tmp_path / "adr", files), "0019-s3.md", home)
    assert [path.name for path in successor.replaces] == ["0004-ftp.md"]
    assert successor.passages[0]["kind"] == "decision"


@pytest.mark.parametrize(
    "status",
    [
        "Accepted, not superseded by ADR 19",
        "Accepted. Builds on the superseded ADR 19",
        "Superseded in part by ADR 19",
        "Accepted <!-- or superseded by ADR 19 -->",
        "- [x] Accepted\n- [ ] Rejected",
    ],
)
def test_a_record_that_is_not_wholly_replaced_stands(tmp_path, home, status):
    files = {"0004-ftp.md": record("FTP", status), "0019-s3.md": record("S3", "Accepted")}
    document = read(write(tmp_path / "adr", files), "0004-ftp.md", home)
    assert (document.replaced_by, document.passages[0]["kind"]) == ((), "decision")


@pytest.mark.parametrize(
    "text",
    [
        record("FTP", "Accepted\n\nDeprecated 2024-01-01"),
        record("FTP", "Accepted", "---\nsuperseded_by: [77]\n---\n"),
        "---\nstatus: superseded by [x]: y\n---\n# FTP\n## Decision\nSo.",
        "# FTP\n## Status: Rejected\n## 2. Options\nSome.",
        "# FTP\n\n| Status | Draft |\n\nNo headings.",
    ],
)
def test_a_record_that_is_not_in_force_is_a_note(tmp_path, home, text):
    (passage,) = read(write(tmp_path / "adr", {"0004-ftp.md": text}), "0004-ftp.md", home).passages
    assert passage["kind"] == "note"
    assert passage["text"].startswith("FTP (status: ")


def test_other_markups_are_read_and_what_is_passed_over_is_named(local, repository):
    files = {
        "0001-ftp.rst": "===\r\nFTP\r\n===\r\n\r\n:Date: 2020-01-02\r\n\r\nStatus\r\n------\r\n"
        "Superseded by :doc:`0002-s3`\r\n\r\nDecision\r\n--------\r\n\r\nUse FTP.",
        "0002-s3.adoc": "= S3\n:date: 2021-01-02\n\n== Status\nAccepted\n\n== Decision\nUse S3.",
        "0003-cdn.md": "# CDN\n\nStatus: accepted\n\n## What we do\nUse a CDN.",
        "0004-loose.md": "# Loose\n\nSome thoughts.",
        "0005-plain.txt": "More thoughts.",
        "README.md": "# Records",
    }
    write(repository / "docs/adr", files)
    write(repository / "_posts", {"2021-02-03-hello.md": "# Hello\n## Context\nA blog."})
    result = local.import_(".", read_as="decision-record")
    assert result["passed_over"] == ["docs/adr/0004-loose.md", "docs/adr/0005-plain.txt"]
    assert sorted(each["text"] for each in current(local, kind="decision")) == [
        "CDN\n\nWhat we do: Use a CDN.",
        "S3\n\nDecision: Use S3.",
    ]
    assert local.recall("FTP", as_of="2020-06-01")["hits"][0]["at"][:10] == "2020-01-02"


@settings(max_examples=50)
@given(
    st.sampled_from([".rst", ".adoc"]),
    st.lists(st.sampled_from(["===", "---", "= ", "\n", "\n\n", " ", "W"])),
)
def test_blocks_lose_no_words_and_cite_their_lines(suffix, parts):
    text = "".join(f"w{number}x " if part == "W" else part for number, part in enumerate(parts))
    blocks = list(prose.blocks_of(suffix, text))
    for word in (word for word in text.split() if word[0] == "w"):
        assert any(word in block.text for block in blocks)
    assert all(text.split("\n")[block.line - 1].strip() for block in blocks)


@pytest.mark.parametrize("max_tokens", [120, 2000])
def test_every_passage_of_a_rejected_record_says_so(memory, tmp_path, max_tokens):
    filler = "\n\n".join(f"Point {n} of the background is of no consequence." for n in range(60))
    text = f"{record('FTP', '❌ Rejected')}\n## More\n{filler}\n\nZebras upload by night."
    memory.import_(write(tmp_path / "adr", {"0004-ftp.md": text}), files=True)
    reply = memory.recall("When do zebras upload?", max_tokens=max_tokens, format="text")
    assert "] (status: Rejected) " in reply
    assert "Zebras upload" in reply
