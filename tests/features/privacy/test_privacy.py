"""Secrets are masked on every way in; ignored paths and pauses keep the rest out."""

import json
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest

import graphlore
from graphlore.catalog import CATALOG
from graphlore.checkout.ignore_rules import Ignored
from graphlore.features.privacy.masking import MASK
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings
from tests.features.importer.inputs import counts, json_lines, kept_texts
from tests.processes import git, texts
from tests.remote.team_server import Server, files_holding

SECRET = "c4naryS3cret"
URL = f"postgres://app:{SECRET}@db/shop"
MASKED_URL = f"postgres://app:{MASK}@db/shop"


def write_every_way(memory, folder):
    given = {"about": [URL], "key": URL, "ref": URL, "meta": {"db": {"password": SECRET}}}
    id = memory.remember(f"Staging is at {URL}.", **given)["id"]
    memory.link("staging", "runs on", URL)
    memory.retract(id, f"It is not {URL}")
    memory.forget(memory.remember("Brief")["id"], f"It named {URL}")
    (folder / "notes.md").write_text(f"# Setup\nConnect to {URL}")
    memory.import_(folder / "notes.md")
    memory.import_(json_lines(folder / "notes.jsonl", {"text": URL, "meta": {"token": SECRET}}))
    relation = {"type": "relation", "from": "qa", "relationType": "is at", "to": URL}
    memory.import_(json_lines(folder / "memory.jsonl", relation))


def test_only_the_secret_values_are_masked(memory, home):
    """An env file, a URL with a password, and a setting that only sounds like a secret."""
    said = "Deploy with:\nDB_PASSWORD={0}\nAPI_KEY='{0}'\nPORT=80\n{1} and max_tokens: 500 work."
    assert memory.remember(said.format(SECRET, URL))["redacted"]
    assert texts(memory.recall("deploy max_tokens")) == [said.format(MASK, MASKED_URL)]
    assert memory.recall(SECRET)["hits"] == []
    assert files_holding(home, SECRET) == []


def test_every_way_in_is_masked(local, repository, home):
    git(repository, "commit", "--allow-empty", "-m", f"Use {URL}")
    local.import_(repository)
    write_every_way(local, repository)
    assert len(local.kept(masked=True)["memories"]) == 6
    assert files_holding(home, SECRET) == []


def test_neither_the_spool_nor_a_team_server_holds_a_secret(home, tmp_path):
    records = json_lines(tmp_path / "old.jsonl", {"text": f"Old {URL}", "ref": "old"})
    with graphlore.open(home=tmp_path / "laptop", redact=False) as old:
        old.import_(records)
    with Server(tmp_path) as server:
        token = server.key("ada")
        with server.open(token) as ada, server.open(token, redact=False) as careless:
            write_every_way(ada, tmp_path)
            write_every_way(careless, tmp_path)
            with server.open(token, home=tmp_path / "laptop") as laptop:
                assert laptop.push()["pushed"] == 1
            assert counts(ada.import_(records)) == (0, 1, 0)
            assert f"Old {MASKED_URL}" in kept_texts(ada)
            server.kill()
            assert ada.remember(f"Later {URL}")["seq"] is None
    assert files_holding(home / "spool", MASKED_URL)
    assert files_holding(home, SECRET) == files_holding(server.home, SECRET) == []


def test_what_was_kept_unmasked_is_not_kept_again(tmp_path):
    records = json_lines(tmp_path / "a.jsonl", *[{"text": URL}] * 2, {"text": URL, "ref": "b"})
    with graphlore.open(redact=False) as before:
        id = before.remember(f"At {URL}", ref="a")["id"]
        before.import_(records)
        assert f"At {URL}" in kept_texts(before)
    with graphlore.open() as after:
        assert after.remember(f"At {URL}", ref="a")["id"] == id
        assert after.remember(f"At {MASKED_URL}", ref="a")["id"] == id  # as a server gets it
        assert counts(after.import_(records)) == (0, 3, 0)
        assert after.remember(f"Now at {URL}", ref="a")["id"] != id


def test_ignored_paths_stay_out(local, repository, home):
    (repository / ".graphloreignore").write_bytes(b"\xef\xbb\xbfprivate/\r\n!*.pem\r\n")
    home.mkdir(exist_ok=True)
    (home / ".graphloreignore").write_text("*.pem")
    (repository / "private").mkdir()
    (repository / "private/pay.md").write_text("Salaries")
    (repository / "open.md").write_text("Holidays")
    git(repository, "add", "private", "open.md")
    git(repository, "commit", "-m", "Add notes")

    local.import_(repository)
    local.import_(repository, files=True)
    assert kept_texts(local) == ["Add notes", "Holidays"]
    assert files_holding(home, "pay.md") == []
    with pytest.raises(graphlore.InvalidInput, match="graphloreignore"):
        local.import_("private/pay.md")
    ignored = Ignored(home, repository / "private")
    assert ignored.has("pay.md") and ignored.has("/elsewhere/tls.pem")
    assert ignored.is_named_in('cat "../private/pay.md" | wc')
    assert not ignored.has("../open.md")


def test_a_pause_refuses_agents_and_leaves_a_gap_in_transcripts(local, repository):
    def turn(text):
        now = datetime.now(UTC).isoformat()
        return {"type": "user", "sessionId": "s", "timestamp": now, "message": {"content": text}}

    turns = [turn("Before")]
    local.pause()
    turns.append(turn("During"))
    with closing(Workspace(load_settings(), CATALOG, serving=True)) as agents:
        with pytest.raises(graphlore.Forbidden, match="paused"):
            CATALOG.verbs["remember"].call(agents, {"text": "By an agent"})
        CATALOG.verbs["remember"].call(agents, {"text": "Elsewhere", "project": "other"})
    local.remember("By hand")
    assert local.status()["paused"]
    local.pause(everywhere=True)
    assert local.resume() == {"paused": True}
    assert local.resume(everywhere=True) == {"paused": False}
    local.import_(json_lines(repository / "s.jsonl", *turns, turn("After")))
    assert kept_texts(local) == ["After", "Before", "By hand"]


def test_the_pause_check_needs_only_the_standard_library(local, home):
    local.pause()
    check = (
        f"import sys; sys.path += {json.dumps(graphlore.__path__[0] + '/..')},\n"
        "from graphlore.hooks.pause import is_paused as p\n"
        "print(p(sys.argv[1], 'test'), p(sys.argv[1], 'other'))"
    )
    assert subprocess.check_output([sys.executable, "-S", "-c", check, home]).split() == [
        b"True",
        b"False",
    ]


def test_kept_filters_and_hides_others_private_memories(local, repository):
    local.remember("Mine", private=True)
    local.remember("Ours", kind="decision", session="s")
    local.import_(json_lines(repository / "notes.jsonl", {"text": "Imported"}))
    assert kept_texts(local, source="notes.jsonl") == kept_texts(local, origin="imported")
    assert kept_texts(local, source="notes.jsonl") == ["Imported"]
    assert kept_texts(local, kind="decision") == kept_texts(local, session="s") == ["Ours"]
    assert kept_texts(local, since="2999-01-01") == []
    assert local.kept(limit=2)["more"]
    with graphlore.open(agent="other") as other:
        assert kept_texts(other) == ["Imported", "Ours"]
