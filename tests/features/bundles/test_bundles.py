"""Creating, verifying, disclosing and importing exports, and managing keys."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphlore
from graphlore import InvalidInput, NotFound
from graphlore.features.bundles.bundle import sign
from graphlore.features.bundles.signers.keys import PrivateKey, new_seeds
from graphlore.runtime import backup
from tests.remote.team_server import command, files_holding

META = {"a": {"b": [1.0, "x", None]}, "n": 1180591620717411303424}


def listed(memory, file, **filters):
    return [record["text"] for record in memory.export_list(file, **filters)["records"]]


def hits(memory, query, **arguments):
    return {hit["text"]: hit["flags"] for hit in memory.recall(query, **arguments)["hits"]}


@pytest.fixture
def ana(person):
    ana = person("ana")
    ana.remember("Jobs go through Celery.", kind="decision", key="jobs", at="2024-01-01", pin=True)
    ana.remember("Deploys need the VPN.", kind="gotcha", session="s1", meta=META, importance=0.9)
    ana.remember("The canary is yellow.", at="2023-01-01")
    return ana


@pytest.fixture
def file(ana, tmp_path):
    return ana.export_create(tmp_path / "ana.bundle")["file"]


def test_verify_reports_intact_and_pinned_apart_and_needs_no_home(ana, file, person, tmp_path):
    checked = json.loads(command("export", "verify", file, "--json", home=tmp_path / "no").stdout)
    assert (checked["intact"], checked["pinned"], checked["complete"]) == (True, False, True)
    assert not (tmp_path / "no").exists()

    ben, fingerprint = person("ben"), ana.signer_show(to=tmp_path / "ana.key")["fingerprint"]
    assert not ben.export_verify(file, pinned=True)["ok"]
    assert ben.export_verify(file, signer=fingerprint.upper())["ok"]
    assert not ben.export_verify(file, signer="0" * 64)["ok"]
    with pytest.raises(InvalidInput, match="another one"):
        ben.signer_pin("ana", file, fingerprint="0" * 64)
    ben.signer_pin("ana", tmp_path / "ana.key", fingerprint=fingerprint)
    assert ben.export_verify(file, pinned=True)["pinned_as"] == "ana"
    ben.signer_unpin("Ana")
    assert not ben.export_verify(file)["pinned"]


def test_filters_choose_what_is_exported(ana, tmp_path):
    cases = {
        "Jobs": {"kind": "Decision"},
        "Deploys": {"session": "s1"},
        "The": {"until": "2024-01-01"},
        "Jobs go": {"since": "2024-01-01", "until": "2024-02-01"},
        "The canary": {"query": "canary yellow"},
    }
    for start, filters in cases.items():
        (text,) = listed(ana, ana.export_create(tmp_path / start, **filters)["file"])
        assert text.startswith(start)
    for filters in ({"kind": "none"}, {"query": "zeppelin"}, {"kind": "none", "unsigned": True}):
        with pytest.raises(NotFound, match="nothing was exported"):
            ana.export_create(tmp_path / "empty", **filters)
    assert not (tmp_path / "empty").exists()
    with pytest.raises(InvalidInput, match="exists"):
        ana.export_create(tmp_path / "Jobs")


def test_forgotten_and_private_memories_are_not_exported(ana, person, tmp_path):
    ana.forget(ana.remember("forgotten-word")["id"], why="forgotten-word")
    person("ana", agent="colleague").remember("colleagues-word", private=True)
    ana.remember("own-word", private=True)
    (out := tmp_path / "out").mkdir()
    assert ana.export_create(out / "plain")["private_left_out"] == 1
    ana.export_create(out / "private", private=True)
    ana.export_create(out / "unsigned", unsigned=True)
    assert files_holding(out, "forgotten-word") == files_holding(out, "colleagues-word") == []
    assert {path.name for path in files_holding(out, "own-word")} == {"private", "unsigned"}
    person("ben").import_(out / "private")
    assert hits(person("ben"), "own-word") == {"own-word": ["foreign"]}
    assert hits(person("ben", agent="colleague"), "own-word") == {}


def test_a_disclosure_holds_nothing_of_the_rest(file, person, tmp_path):
    ben, part, less = person("ben"), tmp_path / "part", tmp_path / "less"
    ben.export_disclose(file, part, since="2024-01-01")
    ben.export_disclose(part, less, index=1)
    checked = ben.export_verify(less)
    assert [checked[name] for name in ("ok", "complete", "records", "size")] == [True, False, 1, 3]
    assert listed(ben, less) == ["Deploys need the VPN."]
    withheld = json.loads((tmp_path / "ana.bundle").read_bytes().splitlines()[3])["leaf"]
    for secret in (withheld["salt"], withheld["record"]["id"], "canary"):
        assert secret not in part.read_text()
    assert ben.import_(less)["imported"] == 1
    assert ben.import_(file)["imported"] == 2


def test_imported_records_are_foreign_and_replace_nothing_local(ana, file, store, person, tmp_path):
    ben = person("ben")
    own = ben.remember("Jobs go through Dramatiq.", kind="decision", key="jobs", at="2023-06-01")
    ben.remember("Tokens expire after 15 minutes.", at="2020-01-01")
    ana.remember("Tokens expire after 60 minutes.")
    ben.signer_pin("ana", file)
    assert ben.import_(ana.export_create(tmp_path / "more")["file"])["imported"] == 4
    assert ben.import_(file)["skipped"] == 3

    assert hits(ben, "jobs") == {
        "Jobs go through Celery.": ["foreign"],
        "Jobs go through Dramatiq.": [],
    }
    assert hits(ben, "tokens expire")["Tokens expire after 15 minutes."] == []
    assert "foreign" in ben.recall("deploys VPN", format="text")
    assert not any(hit["flags"] for hit in ben.brief()["hits"])
    shown = ben.show(ben.recall("deploys VPN")["hits"][0]["id"])
    assert (shown["meta"], shown["importance"], shown["agent"]) == (META, None, "ben")
    origin = {"signer": ana.signer_show()["fingerprint"], "pinned_as": "ana", "agent": "ana"}
    assert origin.items() <= shown["foreign"].items()
    assert ben.remember("Jobs go through RQ.", key="jobs")["superseded"] == [own["id"]]


def test_a_signer_changes_only_what_it_said_itself(ana, file, person, tmp_path):
    ben = person("ben")
    ben.import_(file)
    ben.forget(ben.recall("canary")["hits"][0]["id"])
    ana.remember("Jobs go through RQ.", key="jobs")
    ana.retract(ana.recall("deploys VPN")["hits"][0]["id"], "no longer")
    ana.link("api", "depends-on", "redis")
    ben.import_(ana.export_create(tmp_path / "later")["file"])
    assert hits(ben, "jobs deploys canary") == {"Jobs go through RQ.": ["foreign"]}
    assert hits(ben, "redis") == {"api depends-on redis": ["foreign"]}

    ours = [ben.remember("Ours stands.")["id"], ben.recall("jobs")["hits"][0]["id"]]
    record = {"agent": "ben", "recorded_at": "2024-01-01T00:00:00Z", "text": "Hostile."}
    hostile = [
        record | {"id": "a" * 12, "replaces": ours, "supersedes": ours, "key": "jobs", "pin": True},
        *(record | {"id": id, "retracted_at": record["recorded_at"]} for id in ours),
        record | {"id": "b" * 12, "text": " "},
        {"text": "no id"},
    ]
    sign(PrivateKey(new_seeds()), "p", hostile).save(tmp_path / "hostile")
    result = ben.import_(tmp_path / "hostile")
    assert (result["imported"], result["refused"]) == (1, 2)
    assert [ben.show(id)["flags"] for id in ours] == [[], ["foreign"]]


def test_the_foreign_mark_survives_push_and_a_lossless_export(file, person, tmp_path):
    ben = person("ben")
    ben.import_(file)
    ben.push(to=tmp_path / "pushed")
    person("copied").import_(ben.export_create(tmp_path / "all", unsigned=True)["file"])
    for name in ("pushed", "copied"):
        assert hits(person(name), "canary") == {"The canary is yellow.": ["foreign"]}


def test_a_changed_bundle_writes_nothing(file, person, tmp_path):
    path, ben = tmp_path / "ana.bundle", person("ben")
    path.write_bytes(path.read_bytes().replace(b"yellow", b"orange"))
    assert not ben.export_verify(path)["intact"]
    with pytest.raises(InvalidInput, match="not an intact bundle"):
        ben.import_(path)
    assert not (tmp_path / "ben" / "projects").exists()


def test_our_own_bundle_brings_back_nothing(ana, file):
    ana.forget(ana.recall("canary")["hits"][0]["id"])
    assert ana.import_(file)["imported"] == 0


def test_the_unsigned_export_imports_back_unchanged(ana, person, tmp_path):
    ids = [ana.remember(f"Port {n}.", key="port", at=f"202{n}-01-01")["id"] for n in (1, 3, 2)]
    ids += [ana.remember("Đường\u2028★\0", ttl="7d", ref="r", speaker="Bo", private=True)["id"]]
    ids += [ana.remember("Better.", supersedes=ids[1], ref="s", about=["a.py"], importance=0)["id"]]
    ids += [ana.link(ids[4], "explains", "a.py")["id"], ana.link(ids[3], "is", "hidden")["id"]]
    ana.retract(ids[0], "wrong")
    (tmp_path / "lines").write_text('{"text": "Twice."}\n' * 2)
    ana.import_(tmp_path / "lines")
    first, second, copy = tmp_path / "first", tmp_path / "second", person("copy", agent="ana")
    assert ana.export_create(first, unsigned=True)["records"] == 12
    assert copy.import_(first)["imported"] == copy.import_(first)["skipped"] == 12
    copy.export_create(second, unsigned=True)
    assert second.read_bytes() == first.read_bytes()
    assert copy.import_(tmp_path / "lines")["imported"] == 0
    assert (
        copy.remember("Better.", supersedes=ids[1], ref="s", about=["a.py"], importance=0)["id"]
        == ids[4]
    )
    for id in ids:
        ours, theirs = ana.show(id), copy.show(id)
        for name in ("text", "flags", "at", "valid_to", "recorded_at", "retraction", "private"):
            assert ours[name] == theirs[name]


@pytest.mark.parametrize("unsigned", [True, False])
def test_forgetting_a_successor_revives_nothing_elsewhere(ana, person, tmp_path, unsigned):
    ana.forget(ana.remember("Jobs go through RQ.", key="jobs", at="2024-06-01")["id"])
    ben = person("ben")
    ben.import_(ana.export_create(tmp_path / "out", unsigned=unsigned)["file"])
    assert hits(ben, "jobs") == {}
    assert list(hits(ben, "jobs", as_of="2024-03-01")) == ["Jobs go through Celery."]


def test_a_bad_line_of_an_unsigned_export_is_named(ana, person, tmp_path):
    ana.export_create(path := tmp_path / "out", unsigned=True)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b'{"id": 3}')
    result = person("ben").import_(path)
    assert (result["imported"], result["errors"][0].split(": ")[0]) == (3, f"{path}:5")


MEMBERS = [
    "text",
    "at",
    "meta",
    "private",
    "source",
    "replaces",
    "retracted_at",
    "expires_at",
    "found_in",
    "x",
]
values = st.recursive(
    st.sampled_from([None, True, 1e308, -1, "", "\ud800", "9999-01-01", "0001-01-02", "a" * 12]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("path"), inner),
    max_leaves=3,
)


def test_any_record_is_imported_or_refused_by_its_line(person, tmp_path):
    deep = json.loads('{"a":' * 300 + "1" + "}" * 300)
    odd = [{}, {"meta": deep}]
    given(st.dictionaries(st.sampled_from(MEMBERS), values, max_size=2))(lambda d: odd.append(d))()
    common = {"agent": "a", "recorded_at": "2024-01-01", "text": "Odd."}
    records = [common | {"id": f"a{n:011}"} | each for n, each in enumerate(odd)]
    lines = map(json.dumps, [{"format": "graphlore-export/1"}, *records])
    (tmp_path / "odd").write_text("\n".join(lines))
    result = person("ben").import_(tmp_path / "odd")
    assert result["imported"] and result["imported"] + result["refused"] == len(records)
    assert result["errors"][0].startswith(f"{tmp_path / 'odd'}:3: meta")


def test_a_damaged_log_is_not_signed_but_can_be_exported_unsigned(ana, tmp_path):
    (segment,) = (tmp_path / "ana").glob("projects/*/log/*.jsonl")
    segment.write_bytes(segment.read_bytes().replace(b"yellow", b"orange"))
    with pytest.raises(graphlore.LogError, match="nothing was signed"):
        ana.export_create(tmp_path / "signed")
    result = ana.export_create(tmp_path / "unsigned", unsigned=True)
    assert (result["records"], len(result["degraded"])) == (2, 1)


def test_keys_rotate_and_are_backed_up(ana, file, person, tmp_path):
    sealed = ana.export_create(tmp_path / "sealed", seal=True)["file"]
    old, new = ana.signer_show()["fingerprint"], ana.signer_rotate()["fingerprint"]
    assert ana.export_create(tmp_path / "new")["signer"] == new != old
    person("ben").signer_show(to=tmp_path / "ben.key")
    ana.signer_pin("ben", tmp_path / "ben.key")
    backup.back_up(tmp_path / "ana", tmp_path / "backup.zip")
    backup.restore(tmp_path / "backup.zip", tmp_path / "restored", replace=False)
    restored = person("restored")
    assert restored.signer_list() == ana.signer_list()
    assert restored.export_verify(file, pinned=True)["signer"] == old
    assert len(listed(restored, sealed)) == 3

    newest = ana.signer_rotate()["fingerprint"]
    ana.signer_unpin("ben")
    backup.restore(tmp_path / "backup.zip", tmp_path / "ana", replace=True)
    assert [key["fingerprint"] for key in ana.signer_list()["keys"]] == [newest, new, old]
