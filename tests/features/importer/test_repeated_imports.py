"""After its source was edited, moved or corrected, an import leaves one current version."""

import shutil

import pytest

from graphlore.catalog import CATALOG
from graphlore.features.importer.readers.format import locate
from graphlore.features.importer.readers.record_layout import Layout
from graphlore.features.sync.receive import receive
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings
from tests.features.importer.inputs import counts, current, json_lines, kept_texts
from tests.processes import git, texts
from tests.remote.team_server import files_holding

USES = {"type": "relation", "from": "Billing", "to": "Redis", "relationType": "uses"}


def entity(name, *observations):
    return {"type": "entity", "name": name, "entityType": "service", "observations": observations}


def id_of(memory, words):
    (id,) = (each["id"] for each in current(memory) if words in each["text"])
    return id


def test_a_memory_file_replaces_and_takes_back_what_it_said(memory, tmp_path):
    file = tmp_path / "memory.jsonl"
    for port, links in ((8080, [USES]), (9090, []), (8080, [USES])):
        memory.import_(json_lines(file, entity("Billing", f"Port {port}", "Is in Go"), *links))
        assert texts(memory.recall("port")) == [f"Billing: Port {port}"]
        assert len(current(memory)) == 2 + len(links)
    assert memory.import_(file)["imported"] == 0


def test_a_damaged_line_of_a_memory_file_takes_nothing_back(local, tmp_path):
    lines = entity("Billing", "Port 1"), entity("Search", "Port 2"), USES
    file = json_lines(tmp_path / "memory.jsonl", *lines)
    local.import_(file)
    file.write_text(file.read_text().replace("Port 1", "Port 3")[:-100])
    assert counts(local.import_(file)) == (1, 0, 1)
    assert kept_texts(local) == ["Billing uses Redis", "Billing: Port 3", "Search: Port 2"]


def test_a_memory_file_may_be_copied_or_deleted(local, repository):
    file = json_lines(repository / "memory.jsonl", entity("Billing", "Port 1", "Secret"), USES)
    local.import_(file)
    local.forget(id_of(local, "Secret"))
    assert local.import_(shutil.copy(file, repository / "copy.jsonl"))["imported"] == 0
    for each in repository.glob("*.jsonl"):
        each.unlink()
    local.import_(".", files=True)
    assert kept_texts(local) == ["Billing uses Redis", "Billing: Port 1"]


def test_facts_that_the_first_release_imported_are_replaced_too(local, repository):
    file = repository / "memory.jsonl"
    place = locate(file).fields() | {"format": "mcp-memory", "line": 1}
    shared = {"kind": "fact", "about": ["Billing"], "meta": {"entity_type": "service"}}
    operations = [
        {"verb": "remember", "arguments": shared | {"text": f"Billing: {said}"}}
        | {"occurrence": 0, "found_in": place}
        for said in ("Port 1", "Secret", "Is in Go")
    ]
    workspace = Workspace(load_settings(), CATALOG)
    receive.call(workspace, {"parcels": operations})
    workspace.close()
    local.forget(id_of(local, "Secret"))
    json_lines(file, entity("Billing", "Port 2", "Secret", "Is in Go"))
    assert counts(local.import_(file)) == (1, 2, 0)
    assert kept_texts(local) == ["Billing: Is in Go", "Billing: Port 2"]


@pytest.fixture(params=["in git", "outside git"])
def notes(request, repository, tmp_path):
    folder = (repository if request.param == "in git" else tmp_path) / "notes"
    folder.mkdir()
    said = {"port": "The port is 8080.", "queue": "We use Celery.", "pin": "Canary", "old": "Fax."}
    for name, text in said.items():
        (folder / f"{name}.md").write_text(text)
    return folder


def test_a_renamed_folder_keeps_one_version_of_each_note(notes, memory):
    memory.import_(notes, files=True)
    memory.forget(id_of(memory, "Canary"))
    wiki = notes.rename(notes.with_name("wiki"))
    (wiki / "port.md").write_text("The port is 9090.")
    (wiki / "queue.md").write_text("Jobs go through RQ.")
    (wiki / "old.md").unlink()
    for name in ("wiki", "wiki", "manual", "notes", "notes"):
        wiki = wiki.rename(wiki.with_name(name))
        memory.import_(wiki, files=True)
        assert kept_texts(memory) == ["Jobs go through RQ.", "The port is 9090."]
        assert memory.recall("port")["hits"][0]["source"]["path"].endswith(f"{name}/port.md")


def test_forgetting_reaches_a_passage_under_its_files_old_name(notes, local, home):
    local.import_(notes / "pin.md")
    local.import_((notes / "pin.md").rename(notes / "code.md"))
    local.forget(id_of(local, "Canary"))
    assert files_holding(home, "Canary") == []


def test_notes_that_become_a_repository_are_not_kept_twice(local, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/port.md").write_text("The port is 8080.")
    local.import_(tmp_path / "notes", files=True)
    git(tmp_path / "notes", "init")
    local.import_(tmp_path / "notes", files=True)
    assert kept_texts(local) == ["The port is 8080."]


def test_a_deleted_folder_is_not_taken_for_another(notes, local):
    local.import_(notes, files=True)
    other = notes.with_name("other")
    other.mkdir()
    (notes / "port.md").rename(other / "port.md")
    shutil.rmtree(notes)
    (other / "readme.md").write_text("Hello.")
    local.import_(other, files=True)
    assert len(current(local)) == 5


def test_an_edit_replaces_a_correction_of_what_the_file_said(memory, tmp_path):
    file, said = tmp_path / "guide.md", "# Port\n{}\n# Queue\n{}\n".format
    file.write_text(said("It is 1.", "Celery."))
    memory.import_(file)
    first = memory.remember("The port is 2.", supersedes=id_of(memory, "It is 1"))["id"]
    memory.remember("The port is 3.", supersedes=first)
    file.write_text(said("It is 1.", "RQ."))
    memory.import_(file)
    assert kept_texts(memory) == ["Queue\nRQ.", "The port is 3."]
    file.write_text(said("Now 4.", "RQ."))
    memory.import_(file)
    assert texts(memory.recall("port")) == ["Port\nNow 4."]


def test_a_record_that_was_read_otherwise_stays_forgotten_in_a_fresh_clone(
    local, repository, monkeypatch
):
    record = repository / "adr" / "0001-queue.md"
    record.parent.mkdir()
    record.write_text("# Queue\n\n## Status\n\nAccepted\n\n## Decision\n\nUse Celery.\n")
    git(repository, "add", "--all")
    git(repository, "commit", "-m", "Decide")
    with monkeypatch.context() as patch:
        patch.setattr(Layout, "text", lambda self, status: "Celery, as it was once read.")
        local.import_(record)
    local.forget(id_of(local, "Celery"))

    record.unlink()
    git(repository, "checkout", "--", ".")
    assert local.import_(record)["imported"] == 0
    record.write_text(record.read_text().replace("Celery", "Dramatiq"))
    assert local.import_(record)["imported"] == 1


def test_an_edit_replaces_a_correction_of_a_dated_record(memory, tmp_path):
    file = tmp_path / "0001-queue.md"
    said = "# Queue\nDate: 2020-01-01\n## Status\nAccepted\n## Decision\n{}".format
    file.write_text(said("Celery."))
    memory.import_(file)
    memory.remember("The queue is RQ.", supersedes=id_of(memory, "Celery"))
    file.write_text(said("Dramatiq."))
    memory.import_(file)
    assert texts(memory.recall("queue")) == kept_texts(memory) == ["Queue\n\nDecision: Dramatiq."]
