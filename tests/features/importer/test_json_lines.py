"""Importing JSON Lines."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphlore
from graphlore.errors import InvalidInput
from graphlore.features.importer.readers.json_lines import MAX_LINE_CHARS, read_json_lines
from graphlore.features.importer.records import Record
from graphlore.features.memory.remember import Remember
from graphlore.runtime.verb import parse
from tests.processes import GRAPHLORE, eventually, process, run, run_json, texts

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@pytest.fixture
def memory():
    with graphlore.open() as opened:
        yield opened


@pytest.fixture
def file(tmp_path):
    return tmp_path / "notes.jsonl"


def write(file, *records):
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


def counts(result):
    return result["imported"], result["skipped"], result["refused"]


def test_bad_lines_are_named_by_number_and_the_rest_are_kept(file):
    lines = [
        (b'{"text": "First"}', None),
        (b'{"text": ', "not JSON"),
        (b'["text"]', "not a JSON object"),
        (b'{"txet": "x"}', "txet: no such name"),
        (b'{"text": "x", "at": "01/02/2024"}', "at:"),
        (b'{"text": "caf\xe9"}', "undecodable byte"),
        (b'{"text": "x", "project": "other"}', "project:"),
        (b'{"text": "x", "Text": "y"}', "text: is given twice"),
        (b"[" * 100_000, "nested too deeply"),
        (b"x" * (MAX_LINE_CHARS + 5), "8 MiB"),
        (b'{"text": "x", "supersedes": "nosuchid"}', "nosuchid"),
        (b'{"text": "Last"}', None),
    ]
    file.write_bytes(b"\n".join(line for line, _ in lines))
    done = run("import", file, "--json")

    expected = [(number, why) for number, (_, why) in enumerate(lines, 1) if why]
    for error, (number, why) in zip(json.loads(done.stdout)["errors"], expected, strict=True):
        assert error.startswith(f"{file}:{number}: ") and why in error
    assert done.returncode == 1
    assert sorted(texts(run_json("brief"))) == ["First", "Last"]


def test_a_byte_order_mark_crlf_and_blank_lines_are_read(memory, file):
    file.write_bytes('\ufeff{"text": "Café\u2028au lait"}\r\n\r\n  \r\n{" Text": "Tea"}'.encode())
    assert counts(memory.import_(file)) == (2, 0, 0)
    assert sorted(texts(memory.brief())) == ["Café\u2028au lait", "Tea"]


def test_a_file_in_utf_16_gets_one_error_that_says_so(memory, file):
    file.write_text('{"text": "One"}\n{"text": "Two"}\n', encoding="utf-16")
    with pytest.raises(InvalidInput, match="save it as UTF-8"):
        memory.import_(file)


def test_a_second_import_adds_only_what_is_new(memory, file):
    records = [{"text": "Yes"}, {"text": "Yes"}, {"text": "Named", "ref": 7}]
    assert counts(memory.import_(write(file, *records))) == (3, 0, 0)
    assert counts(memory.import_(file)) == (0, 3, 0)
    assert counts(memory.import_(write(file, {"text": "New"}, *records))) == (1, 3, 0)


def test_an_import_does_not_bring_back_what_was_forgotten(memory, file):
    memory.import_(write(file, {"text": "Canary one"}, {"text": "Canary two", "ref": "r"}))
    for hit in memory.recall("canary")["hits"]:
        memory.forget(hit["id"])
    memory.rebuild()
    write(file, {"text": "Canary one"}, {"text": "Canary two, reworded", "ref": "r"})
    assert counts(memory.import_(file)) == (0, 2, 0)
    assert memory.recall("canary")["hits"] == []


def test_a_killed_import_goes_on_where_it_stopped(home, file):
    total = 3000
    write(file, *({"text": f"Note {number // 2}"} for number in range(total)))
    with process([*GRAPHLORE, "import", file]):

        @eventually
        def some_are_written():
            assert sum(log.stat().st_size for log in home.glob("projects/*/log/*.jsonl")) > 10_000

    imported, skipped, refused = counts(run_json("import", file))
    assert imported and skipped and not refused
    with graphlore.open() as memory:
        assert memory.status()["memories"] == total
        assert memory.verify()["ok"]


def test_without_waiting_an_import_is_searchable_by_keyword(model, file):
    write(file, {"text": "Jobs use Celery."}, {"text": "Logins last an hour."})
    run_json("import", file, "--no-wait")
    with graphlore.open(embedder="none") as memory:
        assert texts(memory.recall("Celery")) == ["Jobs use Celery."]
    with graphlore.open() as memory:
        assert memory.status()["vector_lag"] > 0
        memory.import_(file)
        assert memory.status()["vector_lag"] == 0


@given(st.lists(st.binary(max_size=30) | JSON.map(lambda value: json.dumps(value).encode())))
def test_no_line_spoils_the_next(tmp_path_factory, lines):
    file = tmp_path_factory.getbasetemp() / "any.jsonl"
    file.write_bytes(b"\n".join([b"", *lines, b'{"text": "Last"}']))
    last = list(read_json_lines(file))[-1]
    assert last == Record(f"{file}:{len(file.read_bytes().splitlines())}", {"text": "Last"})


@pytest.mark.parametrize("name", Remember.model_fields)
@given(value=JSON)
def test_any_value_is_accepted_or_refused_by_name(name, value):
    try:
        draft = parse(Remember, {"text": "x", name: value}).draft()
    except InvalidInput as error:
        assert str(error).startswith(name)
    else:
        assert json.loads(draft.identity())[0]["text"]
