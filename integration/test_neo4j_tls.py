"""Each way of failing to reach Neo4j safely is named, and loses no write."""

import os
import socket

import pytest

import graphlore
from certs.make import make_certificates
from graphlore import InvalidInput


def complaint(**settings):
    with graphlore.open(**settings) as memory:
        memory.remember("walrus")
        answer = memory.recall("walrus")
        assert not memory.doctor()["ok"]
    return " ".join(answer["degraded"])


def test_a_wrong_authority_is_named_and_the_write_is_kept(neo4j, tmp_path):
    said = complaint(neo4j_ca=make_certificates(tmp_path / "other"))
    assert "certificate that is not trusted" in said
    assert "GRAPHLORE_NEO4J_CA" in said
    with graphlore.open() as memory:
        assert [hit["text"] for hit in memory.recall("walrus")["hits"]] == ["walrus"]


def test_a_private_certificate_is_not_trusted_without_its_authority(neo4j, monkeypatch):
    monkeypatch.delenv("GRAPHLORE_NEO4J_CA")
    uri = os.environ["GRAPHLORE_NEO4J_URI"].replace("bolt://", "bolt+s://")
    assert "certificate that is not trusted" in complaint(neo4j_uri=uri)


def test_wrong_credentials_are_named_and_not_echoed(neo4j):
    # Under a name of its own, because Neo4j locks an account after three wrong passwords.
    said = complaint(neo4j_user="nobody", neo4j_password="not-the-password")
    assert "GRAPHLORE_NEO4J_PASSWORD" in said
    assert "not-the-password" not in said


def test_plain_bolt_to_the_tls_port_is_named(neo4j, monkeypatch):
    monkeypatch.delenv("GRAPHLORE_NEO4J_CA")
    assert "TLS" in complaint()


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"neo4j_uri": "bolt://db.invalid:7687"}, "GRAPHLORE_NEO4J_ALLOW_PLAINTEXT"),
        ({"neo4j_uri": "neo4j://localhost.invalid"}, "unencrypted"),
        ({"neo4j_uri": "bolt+ssc://db.invalid"}, "does not verify"),
        ({"neo4j_uri": "bolt+s://me:secret@db.invalid"}, "no user or password"),
        ({"neo4j_uri": "https://db.invalid"}, "must look like"),
        ({"neo4j_uri": "bolt://db.invalid", "neo4j_ca": "absent.crt"}, "GRAPHLORE_NEO4J_CA"),
    ],
)
def test_unsafe_settings_are_refused_before_any_connection(monkeypatch, settings, advice):
    def no_network(*_):
        pytest.fail("it tried to connect")

    monkeypatch.setattr(socket, "getaddrinfo", no_network)
    monkeypatch.setattr(socket.socket, "connect", no_network)
    with pytest.raises(InvalidInput, match=advice):
        graphlore.open(**settings)
