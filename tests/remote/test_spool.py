"""Writes that are made while the team server is away."""

import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import graphlore
from graphlore import Forbidden, InvalidInput, NotFound, StoreUnavailable
from graphlore.remote.keyring import Keyring
from tests.remote.team_server import command, files_holding, texts


def test_they_arrive_once_in_order_with_their_ids_and_times(server, home):
    token = server.key("alice")
    with server.open(token) as memory:
        online = memory.remember("Ticket noted.", ref="t1")["id"]
        twin = memory.link("api", "needs", "pool")["id"]
        server.kill()
        first = memory.remember("Pool size is 5.", key="pool")
        assert (first["seq"], first["cite"]) == (None, None)
        assert "kept on this machine" in first["degraded"][0]
        second = memory.remember("Pool size is 9.", key="pool")["id"]
        link = memory.link("api", "needs", "pool")["id"]
        assert memory.remember("Ticket noted.", ref="t1")["id"] == online
        wrong = memory.remember("Pool is off.")["id"]
        memory.retract(wrong)
        with pytest.raises(StoreUnavailable, match="wait on this machine: 6"):
            memory.recall("pool")
        assert "start it, or correct GRAPHLORE_SERVER" in memory.doctor(format="text")
    spooled = {path: path.read_bytes() for path in home.glob("spool/*/*.json")}
    before_delivery = datetime.now(UTC)

    server.start()
    with server.open(server.key("bob")) as bob:  # he shares the home, but not the spool
        assert bob.status()["memories"] == 1
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: command("brief", **server.settings(token)), range(2)))
    assert all("Pool size is 9" in run.stdout for run in runs)
    with server.open(token) as memory:
        events = memory.status()["events"]
        assert texts(memory, "pool") == ["Pool size is 9.", "api needs pool"]
        shown = memory.show(second)
        assert [version["id"] for version in shown["history"]] == [first["id"], second]
        assert datetime.fromisoformat(shown["at"]) < before_delivery
        assert [version["id"] for version in memory.show(link)["history"]] == [twin, link]
        for path, content in spooled.items():  # as if it had died before deleting them
            path.write_bytes(content)
        assert memory.status().items() >= {"events": events, "spooled": 0, "refused": 0}.items()


def test_what_is_forgotten_leaves_and_what_is_refused_stays(server, home):
    token = server.key("alice")
    with server.open(token) as memory:
        memory.remember("The password is in the vault.", key="password")
        server.kill()
        secret = memory.remember("The password is zanzibar.", key="password")["id"]
        memory.retract(secret, "zanzibar leaked")
        memory.forget(secret)
        assert files_holding(home, "zanzibar") == []
        refused = memory.remember("Replaces a quokka.", supersedes="nosuchmemory")["id"]
        memory.remember("Comes after.")

        server.start()
        Keyring(server.home).revoke("alice")
        with pytest.raises(Forbidden):
            memory.brief()
    token = server.key("alice")
    with server.open(token) as memory:
        answer = memory.recall("comes after password")
        assert [hit["text"] for hit in answer["hits"]] == ["Comes after."]
        assert refused in answer["degraded"][0] and "nosuchmemory" in answer["degraded"][0]
        assert "the server refused: 1" in memory.brief(format="text")
        with pytest.raises(NotFound, match="forgotten"):
            memory.show(secret)
        listed = command("spool", "--retry", "--json", **server.settings(token))
        assert json.loads(listed.stdout)["refused"][0]["arguments"]["text"] == "Replaces a quokka."
        memory.forget(refused)
        assert files_holding(home, "quokka") == files_holding(server.home, "zanzibar") == []


def test_a_write_for_a_mistaken_address_is_reported_and_can_be_adopted(server, home):
    token, mistaken = server.key("alice"), server.url.replace("http:", "https:")
    with server.open(token, server=mistaken) as memory:
        kept = memory.remember("Sent to the wrong door.")
        assert "does not speak TLS" in kept["degraded"][0]
    with server.open(server.key("bob"), server=mistaken) as bob:
        bob.remember("Not alice's to send.")
    with server.open(token) as memory:
        assert "wait for another address" in memory.brief()["degraded"][0]
        assert not memory.doctor()["ok"]
        assert command("spool", "--adopt", **server.settings(token)).returncode == 0
        assert memory.show(kept["id"])["text"] == "Sent to the wrong door."
        assert memory.status().items() >= {"memories": 1, "spooled": 0, "degraded": []}.items()
    assert len(files_holding(home, "alice's to send")) == 1


@pytest.mark.skipif(os.name != "posix", reason="freezes a process")
def test_a_write_that_timed_out_and_still_arrived_is_not_doubled(server):
    token = server.key("alice")
    server.process.send_signal(signal.SIGSTOP)
    with server.open(token, server_timeout=0.2) as memory:
        written = [memory.remember(f"Frozen {n}.") for n in range(3)]
        with pytest.raises(StoreUnavailable, match="unreachable"):
            memory.brief()
    server.process.send_signal(signal.SIGCONT)
    assert [each["seq"] for each in written] == [None] * 3
    with server.open(token) as memory:
        assert [memory.show(each["id"])["seq"] for each in written] == [2, 3, 4]
        assert memory.status()["memories"] == 3


def test_a_write_too_large_for_a_proxy_is_set_aside_and_holds_up_no_other():
    statuses = iter([502, 413, 413])

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(next(statuses))

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        with graphlore.open(server=f"http://127.0.0.1:{proxy.server_port}") as memory:
            assert memory.remember("Spooled.")["seq"] is None
            with pytest.raises(InvalidInput, match="proxy pass 8 MiB"):
                memory.remember("Sent, although the first was refused.")
        proxy.shutdown()
    assert next(statuses, None) is None
