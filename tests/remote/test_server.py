"""Keys, rights and limits, on a real server."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport

from certs.make import make_certificates
from graphlore import Forbidden, GraphloreError, InvalidInput, NotFound
from graphlore.cli.keys import make_first_key
from graphlore.errors import TooManyCalls
from graphlore.remote.keyring import Keyring
from graphlore.remote.transport import Transport
from graphlore.settings import load_settings
from tests.remote.team_server import Server, command, environment, files_holding, texts

LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def over_mcp(where, calls, **options):
    async def talk():
        async with Client(where, **options) as client:
            results = [await client.call_tool(*call, raise_on_error=False) for call in calls]
        return [result.content[0].text for result in results]

    return asyncio.run(talk())


def test_the_first_start_makes_a_key_and_says_where_it_is(server, tmp_path):
    token, file = server.first_token(), server.home / "admin.token"
    assert str(file) in (tmp_path / "server.log").read_text()
    assert token not in (tmp_path / "server.log").read_text()
    assert os.name != "posix" or not file.stat().st_mode & 0o077
    assert server.request("/mcp", LIST_TOOLS)[0] == 401
    assert server.request("/api", {"verb": "status"})[0] == 401
    assert "/enter?code=" not in (tmp_path / "server.log").read_text()

    file.unlink()
    server.kill()
    server.start()
    assert not file.exists()
    assert server.request("/mcp", LIST_TOOLS, token)[0] == 200


def test_an_address_that_is_refused_makes_no_key(home):
    assert "HOST:PORT" in command("serve", "--http", "localhost").stderr
    assert not Keyring(home).keys()


@pytest.fixture
def keyless(home, tmp_path):
    """Started with --no-key, after a start without it had made a key."""
    server = Server(tmp_path, "--no-key")
    make_first_key(Keyring(server.home), None)
    with server:
        yield server


def test_a_requested_key_ends_no_key_and_revoking_never_brings_it_back(keyless):
    server = keyless
    assert server.request("/mcp", LIST_TOOLS)[0] == 200
    made = command("key", "create", "alice", "--project", "test", home=server.home)
    token = made.stdout.strip()
    assert server.request("/mcp", LIST_TOOLS)[0] == 401
    assert server.request("/mcp", LIST_TOOLS, token + "0")[0] == 401
    assert server.request("/mcp", LIST_TOOLS, token)[0] == 200
    assert files_holding(server.home, token[-64:]) == []

    _, key = json.loads(command("key", "list", "--json", home=server.home).stdout)["keys"]
    assert (key["user"], key["right"], key["projects"]) == ("alice", "write", ["test"])
    assert "revoked" in command("key", "revoke", key["id"], home=server.home).stdout
    with server.open(token) as alice, pytest.raises(Forbidden, match="revoked"):
        alice.remember("Too late.")
    assert server.request("/mcp", LIST_TOOLS)[0] == 401
    Keyring(server.home).path.write_text("{")
    assert server.request("/mcp", LIST_TOOLS, token)[0] == 503
    Keyring(server.home).path.unlink()
    assert server.request("/api", {"verb": "status"})[0] == 401


def test_a_key_reaches_its_own_projects_with_its_own_right(server):
    with server.open(server.key("carol", projects=("skunkworks",)), project="skunkworks") as carol:
        secret = carol.remember("The zanzibar launch is planned in src/launch.py.")["id"]
    folders = sorted(server.home.glob("projects/*"))
    alice, reader = server.key("alice"), server.key("rita", "read", None)

    def refusal(verb, project, **arguments):
        with server.open(alice) as memory, pytest.raises(Forbidden) as caught:
            memory.call(verb, project=project, **arguments)
        return str(caught.value).replace(project, "")

    for verb, arguments in [("brief", {}), ("status", {}), ("remember", {"text": "x"})]:
        assert refusal(verb, "skunkworks", **arguments) == refusal(verb, "absent", **arguments)
    with server.open(alice) as memory:
        assert "skunkworks" not in repr(memory.status())
        assert texts(memory, "zanzibar launch") == []
        assert texts(memory, "zanzibar launch", projects="all") == []
        with pytest.raises(Forbidden):
            memory.recall("zanzibar launch", projects="skunkworks")
        for name in (secret, "src/launch.py"):
            with pytest.raises(NotFound):
                memory.show(name)
        with pytest.raises(Forbidden, match="admin"):
            memory.rebuild()
    with server.open(reader, project="skunkworks") as memory:
        assert memory.show(secret)["agent"] == "carol"
        assert memory.status()["projects"] == ["skunkworks", "test"]
        with pytest.raises(Forbidden, match="write"):
            memory.forget(secret)
        with pytest.raises(NotFound):
            memory.brief(project="absent")
    with server.open(server.key("lead", "admin")) as memory:
        assert memory.rebuild()["memories"] == 0
        with pytest.raises(Forbidden, match="all projects"):
            memory.cypher("MATCH (n) RETURN n")
    root = server.key("root", "admin", None)
    with server.open(root) as memory, pytest.raises(InvalidInput, match="needs Neo4j"):
        memory.cypher("MATCH (n) RETURN n")
    reading_there = {"verb": "import", "arguments": {"path": str(server.home)}}
    assert server.request("/api", reading_there, root)[0] == 400

    aside = {"tool": "status", "arguments": {"project": "skunkworks"}}
    assert "not for" in over_mcp(f"{server.url}/mcp", [("more", aside)], auth=alice)[0]
    assert sorted(server.home.glob("projects/*")) == folders
    for path in ("/metrics", "/healthz"):
        status, body = server.request(path)
        assert status == 200 and not any(w in body for w in ("skunk", "zanzibar", "carol"))


def test_the_key_decides_who_wrote_at_every_entry_point(server, home):
    alice, bob = server.key("alice"), server.key("bob")
    with server.open(alice) as memory:
        hidden = memory.remember("Note kept back.", private=True, ttl="36500d", at="2024-01-01")[
            "id"
        ]
        assert memory.show(hidden)["expires_at"] == "2123-12-08T00:00:00Z"
        assert memory.doctor()["ok"]
    with server.open(bob, agent="alice") as impostor, pytest.raises(NotFound):
        impostor.show(hidden)

    settings = server.settings(bob) | {"agent": "reviewer"}
    assert command("remember", "Note by shell.", **settings).returncode == 0
    stdio = StdioTransport(
        sys.executable, ["-m", "graphlore", "serve"], environment(**settings), keep_alive=False
    )
    over_mcp(stdio, [("remember", {"text": "Note by stdio."})])
    calls = [("remember", {"text": "Note by HTTP."}), ("recall", {"query": "note"})]
    assert "kept back" not in over_mcp(f"{server.url}/mcp", calls, auth=bob)[1]
    with server.open(alice) as memory:
        authors = {h["text"]: memory.show(h["id"])["agent"] for h in memory.recall("note")["hits"]}
    assert authors == {
        "Note kept back.": "alice",
        "Note by shell.": "bob/reviewer",
        "Note by stdio.": "bob/reviewer",
        "Note by HTTP.": "bob",
    }
    assert not (home / "projects").exists()


def test_tls_and_limits(tmp_path):
    ca, first_key = make_certificates(tmp_path / "ours"), tmp_path / "admin.token"
    options = ["--tls-cert", ca.parent / "bolt/public.crt", "--first-key", first_key]
    options += ["--tls-key", ca.parent / "bolt/private.key"]
    with Server(tmp_path, *options, ca=ca, rate_limit=0.01) as server:  # one call for each key
        token = first_key.read_text().strip()
        foreign = make_certificates(tmp_path / "theirs")
        with (
            server.open(token, server_ca=foreign) as memory,
            pytest.raises(GraphloreError, match="not trusted"),
        ):
            memory.remember("Not for a stranger.")
        with (
            server.open(token, server=server.url.replace("https:", "http:")) as memory,
            pytest.raises(GraphloreError, match="use https://"),
        ):
            memory.status()
        with server.open(token, server_ca=ca) as memory:
            assert memory.remember("x" * 2**20)["seq"]
            with pytest.raises(TooManyCalls, match="rate limit"):
                memory.remember("One too many.")

        call = {"verb": "status"}
        assert server.request("/api", call, token, Host="other.test")[0] == 421
        assert server.request("/api", call, token, Origin="https://other.test")[0] == 403
        for path in ("/api", "/mcp"):
            claimed = {"Content-Length": str(9 * 2**20)}
            status, said = server.request(path, call, server.key("bob"), **claimed)
            assert status == 413 and "8 MiB" in said
        for malformed in ([1], {"verb": 3}, call | {"id": "../x"}, {"verb": "\ud800"}):
            assert server.request("/api", malformed, server.key("bob"))[0] == 400


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"server": "http://team.invalid:8000"}, "ALLOW_PLAINTEXT"),
        ({"server": "localhost:8000"}, "must look like"),
        ({"server": "http://localhost:port"}, "GRAPHLORE_SERVER"),
        ({"server": "https://localhost", "server_ca": "absent.crt"}, "SERVER_CA"),
        ({"server": "https://localhost", "token": "two\nlines"}, "GRAPHLORE_TOKEN"),
    ],
)
def test_unsafe_client_settings_are_refused_before_any_connection(settings, advice):
    with pytest.raises(InvalidInput, match=advice):
        Transport(load_settings(**settings))


def test_a_client_is_only_a_client(server):
    assert "lend your key" in command("serve", "--http", "127.0.0.1:0", server=server.url).stderr
    assert "and not on GRAPHLORE_SERVER" in command("key", "list", server=server.url).stderr
    script = "import graphlore, sys; graphlore.open().status(); print('fastmcp' in sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script], env=environment(**server.settings(server.first_token()))
    )
    assert loaded.strip() == b"False"


def test_an_idle_connection_outlasts_the_five_seconds_that_clients_keep_it(server):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("GET", "/healthz")
        connection.getresponse().read()
        time.sleep(6)
        connection.request("GET", "/healthz")
        assert connection.getresponse().status == 200
