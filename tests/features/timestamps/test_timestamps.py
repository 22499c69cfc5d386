"""Timestamps of logs and bundles, from a real RFC 3161 authority."""

import json
import shutil
from base64 import b64decode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphlore import GraphloreError, InvalidInput
from graphlore.features.timestamps.tokens import BadToken, check_token, request_token
from tests.features.timestamps.authority import Authority


def test_there_is_no_default_authority(person):
    with pytest.raises(InvalidInput, match="no default"):
        person("ana").anchor()


def test_verify_checks_the_logs_timestamps(person, authority, tmp_path, tmp_path_factory):
    ana = person("ana", **authority.settings)
    seq = ana.remember("The canary is yellow.")["seq"]
    made = ana.anchor(save=tmp_path / "saved")
    assert ana.verify()["timestamps"] == [{"seq": seq, "at": made["at"], "checked": True}]
    assert ana.status()["degraded"] == []
    assert b"canary" not in authority.queries[0]
    assert "GRAPHLORE_ANCHOR_CA" in person("ana").verify(format="text")
    stranger = Authority(tmp_path_factory.mktemp("stranger"))
    assert "not vouched" in person("ana", anchor_ca=stranger.ca).verify()["fault"]["problem"]

    # As docs/anchors.md tells an auditor to, with none of our code.
    saved = json.loads((tmp_path / "saved").read_bytes())
    message = "graphlore-anchor/1 {log} {seq} {hash}\n".format(**saved["head"])
    (authority.ca.parent / "message").write_bytes(message.encode())
    (authority.ca.parent / "token").write_bytes(b64decode(saved["token"]))
    assert b"OK" in authority.openssl("ts -verify -data message -in token -CAfile root.pem")


def test_a_saved_timestamp_exposes_a_rewrite_by_the_secrets_holder(person, authority, tmp_path):
    with person("ana") as ana:
        ana.remember("First.")
    shutil.copytree(tmp_path / "ana", tmp_path / "forged")
    ana, forged = person("ana", **authority.settings), person("forged", **authority.settings)
    id = ana.remember("What happened.")["id"]
    ana.anchor(save=(saved := tmp_path / "saved"))
    ana.forget(id)
    assert ana.anchor(check=saved)["ok"]
    assert "ends at event 2" in forged.anchor(check=saved)["problem"]
    forged.remember("What did not happen.")
    assert forged.verify()["ok"]
    assert "rewritten" in forged.anchor(check=saved)["problem"]


def test_a_bundles_timestamp_travels_with_it(person, authority, tmp_path):
    ana, ben = person("ana"), person("ben")
    ana.remember("One.")
    first, second = (ana.export_create(tmp_path / name)["file"] for name in ("first", "second"))
    at = ana.anchor(first, authority=authority.url, ca=authority.ca)["at"]
    ben.export_disclose(first, part := tmp_path / "part", index=0)
    assert ben.export_verify(part, ca=authority.ca)["timestamps"] == [{"at": at, "checked": True}]
    assert ben.export_verify(part)["timestamps"] == [{"at": at, "checked": False}]

    header, entry = (tmp_path / "second").read_text().splitlines()
    anchors = json.loads(part.read_text().splitlines()[0])["anchors"]
    (tmp_path / "second").write_text(
        f"{json.dumps(json.loads(header) | {'anchors': anchors})}\n{entry}"
    )
    assert "something else" in ben.export_verify(second)["problem"]


def test_a_bad_answer_from_the_authority_is_not_stored(person, authority):
    ana = person("ana", **authority.settings)
    events = ana.remember("One.")["seq"]
    with pytest.raises(GraphloreError, match="answered 404"):
        ana.anchor(authority=f"{authority.url}elsewhere")
    refusal = bytes.fromhex("30053003020102")
    for canned, said in (
        (b"<html>", "not an RFC"),
        (b"x" * 70_000, "64 KiB"),
        (refusal, "refusal"),
    ):
        authority.canned = canned
        with pytest.raises(GraphloreError, match=said):
            ana.anchor()
    assert ana.status()["events"] == events


def test_a_replayed_or_altered_token_is_refused(authority):
    authority.canned = token = request_token(authority.url, b"message", authority.ca)
    with pytest.raises(GraphloreError, match="Nonce"):
        request_token(authority.url, b"message", authority.ca)
    at = check_token(token, b"message", authority.ca).at

    @given(st.integers(0, len(token) - 1), st.integers(1, 255))
    def never_gives_another_time(place, bits):
        altered = bytearray(token)
        altered[place] ^= bits
        try:
            assert check_token(bytes(altered), b"message", authority.ca).at == at
        except BadToken as error:
            assert str(error)

    never_gives_another_time()


def test_a_timestamp_brings_back_no_key_that_was_destroyed_meanwhile(
    person, authority, tmp_path, monkeypatch
):
    ana, path = person("ana"), tmp_path / "sealed"
    ana.remember("The door code is zebra")
    ana.export_create(path, seal=True)

    def slowly(*arguments):
        ana.export_destroy(path, index=0)
        return request_token(*arguments)

    monkeypatch.setattr("graphlore.features.timestamps.bundle_tokens.request_token", slowly)
    with pytest.raises(InvalidInput, match="changed meanwhile"):
        ana.anchor(path, authority=authority.url, ca=authority.ca)
    assert ana.export_verify(path)["destroyed"] == 1


def test_a_timestamp_does_not_vouch_for_what_a_later_repair_lost(person, authority, tmp_path):
    ana = person("ana", **authority.settings)
    ana.remember("First.")
    ana.remember("Second.")
    ana.anchor(save=(saved := tmp_path / "saved"))
    (segment,) = tmp_path.glob("ana/projects/*/log/*.jsonl")
    first, _, *rest = segment.read_bytes().splitlines(keepends=True)
    segment.write_bytes(b"".join([first, *rest]))
    repaired = ana.verify(repair=True)
    assert repaired["ok"] and "timestamps" not in repaired
    assert "no longer holds" in repaired["warnings"][-1]
    assert "event 2 is lost" in ana.anchor(check=saved)["problem"]
    ana.anchor(save=tmp_path / "again")
    assert ana.anchor(check=tmp_path / "again")["ok"]
