"""Front matter, other tools' notes and issues, and tables of facts."""

import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphlore
from graphlore.checkout.ignore_rules import Ignored
from graphlore.errors import InvalidInput
from graphlore.features.importer.readers import beads, facts, notes, prose
from graphlore.features.importer.readers.format import Document, File, ImportContext
from graphlore.features.importer.records import Problem, Record
from graphlore.features.importer.revise import Edition
from graphlore.settings import Settings
from tests.features.sessions.agent import memories


@pytest.fixture
def imported(tmp_path):
    with graphlore.open() as memory:

        def import_(name, content):
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            return memory.import_(path)

        import_.memory = memory
        yield import_


def stored(home, *names):
    return [tuple(body.get(name) for name in names) for body in memories(home)]


@pytest.mark.parametrize(
    "front_matter",
    [
        "date: 2024-05-08\nkind: decision\ntags: [Jobs, ops]",
        "Created: 8 May 2024\ntype: Decisions\ntags:\n  - jobs\n  - '#ops'",
        "summary: not: YAML\ndate: '2024-05-08'\nkind: decision\ntags: jobs, ops",
    ],
)
def test_front_matter_gives_date_kind_and_tags_and_is_not_text(imported, front_matter):
    page = f"\ufeff---\n{front_matter}\n---\n# Queue\n\nJobs go through Celery.\n"
    imported("queue.md", page.replace("\n", "\r\n"))

    (hit,) = imported.memory.recall("jobs", tags=["jobs", "ops"])["hits"]
    assert (hit["text"], hit["kind"]) == ("Queue\nJobs go through Celery.", "decision")
    assert hit["at"].startswith("2024-05-08")
    assert hit["source"]["line"] == page.split("\n").index("Jobs go through Celery.") + 1


def test_prose_between_two_rules_is_kept(imported, home):
    imported("page.md", "---\nKeep this line.\n\n---\n")
    assert "Keep this line." in memories(home)[0]["text"]


def test_claude_codes_memory_folder(imported, home):
    folder = ".claude/projects/-shop/memory"
    head = "---\nname: Real database\ndescription: No mocks\nmetadata:\n  type: feedback\n---\n"
    imported(f"{folder}/db.md", f"{head}\nTests use a real database.\n\n**Why:** mocks hid a bug.")
    imported(
        f"{folder}/MEMORY.md",
        "# Memory\n\n## Index\n- [Db](db.md) - no mocks\n\n## Build\nRun make.",
    )

    assert stored(home, "text", "kind") == [
        ("Real database\nTests use a real database.\n\n**Why:** mocks hid a bug.", "preference"),
        ("Memory > Build\nRun make.", "note"),
    ]
    assert imported.memory.import_(home.parent / folder)["imported"] == 0


def test_basic_memorys_notes(imported, home):
    lines = [
        "---",
        "title: Billing",
        "type: note",
        "permalink: notes/billing",
        "tags: money",
        "---",
    ]
    lines += [
        "# Billing",
        "It feeds the [[Ledger]].",
        "- [ ] a task",
        "```",
        "- [code] stays",
        "```",
    ]
    lines += ["## Observations", "- [decision] Round #tax once #cents", "-\xa0[risk]\xa0Leap days"]
    lines += ["##\xa0Relations", "- depends_on\xa0[[Ledger|the ledger]]"]

    assert imported("billing.md", "\n".join(lines))["formats"] == {"basic-memory": 1}

    assert stored(home, "text", "kind", "tags") == [
        (
            "Billing\nIt feeds the Ledger.\n- [ ] a task\n```\n- [code] stays\n```",
            "note",
            ["money"],
        ),
        ("Billing: Round #tax once", "decision", ["money", "tax", "cents"]),
        ("Billing: Leap days", "fact", ["money", "risk"]),
    ]
    (row, *_) = imported.memory.recall("What depends on Ledger?")["answer"]["rows"]
    assert row["source"] == "Billing"


def test_beads_issues_follow_their_file(imported):
    def lines(*issues):
        common = {
            "status": "open",
            "issue_type": "bug",
            "created_at": "2024-05-08T10:00:00.123456789-05:00",
        }
        return "\n".join(json.dumps(common | issue) for issue in issues)

    tax = {"id": "bd-2", "title": "Tax is wrong", "labels": ["billing"]}
    ship = {
        "id": "bd-3",
        "title": "Ship",
        "dependencies": [{"depends_on_id": "bd-2", "type": "blocks"}],
    }
    gone = {"id": "bd-4", "title": "Tax typo", "status": "tombstone"}
    assert imported(".beads/issues.jsonl", lines(tax, ship, gone))["imported"] == 3

    closed = tax | {"status": "closed", "close_reason": "It was rounded twice."}
    again = imported(".beads/issues.jsonl", lines({"id": "bd-1", "title": "New"}, closed, ship))

    assert again["imported"] == 2
    (hit,) = imported.memory.recall("tax", tags="billing")["hits"]
    assert hit["text"] == "bd-2 (closed bug): Tax is wrong\nClosed: It was rounded twice."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text,kind,at,tags,source\n"Café, at 5",fact,2024-05-08,"a,b",Jo\n'),
        (
            "a.CSV",
            "\ufeffsep=;\r\nMemory\r\n\r\n Fact ;Type;Date;Labels;Source;\r\n"
            'Café, at 5;Fact;8 May 2024;"a; b";Jo;\r\n;;;;\r\n',
        ),
        (
            "a.tsv",
            "Source\tContent\tCategory\tCreated At\tTags\n"
            "Jo\tCafé, at 5\tfact\t2024/05/08\ta|b".encode("utf-16"),
        ),
        (
            "a.json",
            json.dumps(
                [
                    {
                        "text": "Café, at 5",
                        "kind": "fact",
                        "at": "2024-05-08",
                        "tags": ["a", "b"],
                        "source": "Jo",
                    }
                ],
                indent=2,
            ),
        ),
        (
            "a.json",
            json.dumps(
                {
                    "results": [
                        {
                            "memory": "Café, at 5",
                            "type": "fact",
                            "createdAt": "2024-05-08",
                            "categories": ["a", "b"],
                            "metadata": {"source": "Jo"},
                        }
                    ]
                }
            ),
        ),
    ],
)
def test_a_table_is_read_however_it_was_saved(imported, name, content):
    assert imported(name, content)["imported"] == 1
    assert imported(name, content)["skipped"] == 1
    shown = imported.memory.show(imported.memory.recall("café")["hits"][0]["id"])
    assert (shown["text"], shown["kind"], shown["tags"]) == ("Café, at 5", "fact", ["a", "b"])
    assert (shown["at"][:10], shown["meta"]) == ("2024-05-08", {"source": "Jo"})


def test_lists_of_sentences_and_of_triples(imported, home):
    imported("a.json", '["One.", ["billing", "uses", "Redis"]]')
    imported("a.csv", "```csv\nfact\nTwo, unquoted.\n```\n")
    assert stored(home, "text", "facts") == [
        ("One.", None),
        ("billing uses Redis", [["billing", "uses", "Redis"]]),
        ("Two, unquoted.", None),
    ]


def test_a_bad_row_is_named_and_the_rest_are_kept(imported):
    done = imported("a.csv", 'text,date\n"Two\nlines",\nA,01/02/2024\nB, or C,2024\n,2024\n')
    assert done["imported"] == 1
    assert [error.split(".csv:")[1][:9] for error in done["errors"]] == [
        "4: at: '0",
        "5: it has",
        "6: it has",
    ]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.jsonl", '{"level": "info", "body": {"text": "x"}}\n' * 30, "of no format"),
        ("package.json", json.dumps({"name": "shop", "files": ["a"]}, indent=2), "of no format"),
        ("a.json", '[{"x": 1}, {"x": 2}]', "of no format"),
        ("a.bin", b"\x00\x01\xff" * 30, "of no format"),
        ("a.json", '[\n{"text": "One"},\n]', "line 3 is not JSON"),
        ("a.csv", "price,sort\n1,fact\n2,note\n", "name the column that holds the facts `text`"),
        ("a.csv", 'text,kind\nA,fact\n"B,fact\nC,fact\n', "line 3: .* quotation marks"),
    ],
)
def test_a_file_that_cannot_be_read_gets_one_line(imported, name, content, said):
    with pytest.raises(InvalidInput, match=said) as refusal:
        imported(name, content)
    assert "\n" not in str(refusal.value)


def read(format, folder, name, content):
    (folder / name).write_bytes(content.encode())
    file = File(folder / name, ImportContext(Settings(redact=False), Ignored(folder, folder), []))
    format.recognises(file)
    return list(format.read(file))


CELL = st.text(' ,;\t"\nab', min_size=1).map(lambda text: f"x{text}x")


@settings(max_examples=60)
@given(st.lists(st.tuples(CELL, CELL), min_size=1), st.sampled_from(",;\t|"))
def test_what_a_spreadsheet_writes_is_read_back(tmp_path_factory, rows, delimiter):
    csv.writer(out := io.StringIO(), delimiter=delimiter).writerows([("Text", "key"), *rows])
    records = read(facts.CSV, tmp_path_factory.getbasetemp(), "any.csv", out.getvalue())
    assert [(each.arguments["text"], each.arguments["key"]) for each in records] == rows


PIECES = ["---\n", "\n", " ", "title: ", "tags: ", "kind: ", "date: ", "metadata:", "name: a", "# "]
PIECES += [
    "- ",
    "[",
    "]",
    "[[",
    "]]",
    "#t",
    "x",
    "```",
    ":",
    "'",
    "|",
    "(",
    "2024",
    ",",
    "text",
    '"',
]
NAMES = "id title status labels comments text dependencies type depends_on_id facts meta tags"
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "x", "blocks", "[x"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES.split()), inner)
    ),
    max_leaves=8,
)


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from(PIECES)).map("".join),
    st.lists(st.sampled_from(PIECES)).map("".join),
    VALUES,
)
def test_no_content_stops_a_reader(tmp_path_factory, head, body, value):
    folder, page = tmp_path_factory.getbasetemp(), f"---\na: b\n{head}\n---\n{body}"
    issue = {"id": "x", "title": "x"} | (value if isinstance(value, dict) else {})
    inputs = [
        (f, "any.md", page) for f in (prose.MARKDOWN, notes.CLAUDE_MEMORY, notes.BASIC_MEMORY)
    ]
    inputs += [(facts.CSV, "any.csv", f"text,{head}"), (facts.JSON, "any.json", json.dumps(value))]
    for format, name, content in [*inputs, (beads.FORMAT, "any.jsonl", json.dumps(issue))]:
        with suppress(InvalidInput):
            for item in read(format, folder, name, content):
                if isinstance(item, Document):
                    Edition(file={"path": name}, passages=item.passages, links=item.links)
                else:
                    assert isinstance(item, Record | Problem)
