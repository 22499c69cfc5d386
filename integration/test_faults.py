"""Neo4j fails under a working server: no write is lost, answers say so, and it heals unaided."""

import secrets
import shutil
import threading
import time
from contextlib import closing

import pytest
from neo4j.exceptions import SessionExpired

from certs.make import make_certificates
from graphlore.errors import StoreUnavailable
from graphlore.settings import load_settings
from graphlore.store.neo4j import liveness
from graphlore.store.neo4j.connection import Connection
from integration.load import agent_at_server
from integration.tls_proxy import TlsProxy
from tests import disk
from tests.processes import eventually, run_json, texts


@pytest.fixture
def admin(neo4j):
    with closing(Connection(load_settings())) as connection:
        yield connection


@pytest.fixture
def own_neo4j(neo4j):
    """A server that the test may harm. It is left running."""
    yield neo4j
    neo4j.thaw()
    neo4j.start()


@pytest.fixture
def agent(neo4j):
    with agent_at_server() as agent:
        agent.work()
        agent.assert_heals()
        yield agent


def assert_all_say(complaint, agent):
    """On a busy machine an answer may be due before the cause is known."""
    assert all("not searched" in lacks for lacks in agent.work())

    def the_cause_is_named():
        assert complaint in agent.ask(next(iter(agent.acknowledged)))
        assert complaint in " ".join(agent.call("status")["degraded"])

    eventually(the_cause_is_named)


@pytest.mark.restarts_neo4j
def test_a_frozen_neo4j_is_named_and_loses_no_write(own_neo4j, impatient, agent):
    with agent.working():
        own_neo4j.freeze()
    assert_all_say("does not answer", agent)
    with agent.working():
        own_neo4j.thaw()
    agent.assert_heals()


@pytest.mark.restarts_neo4j
@pytest.mark.slow
def test_a_write_outlives_a_killed_neo4j_and_its_own_process(own_neo4j, agent):
    with agent.working():
        own_neo4j.kill()
    assert_all_say("not searched", agent)
    with agent_at_server(GRAPHLORE_PROJECT="short-lived") as other:
        other.call("remember", text="Written in the dark.")
        assert other.call("recall", query="dark")["degraded"]

    own_neo4j.start()
    agent.work()
    agent.assert_heals()
    answer = run_json("recall", "dark", GRAPHLORE_PROJECT="short-lived")
    assert (texts(answer), answer["degraded"]) == (["Written in the dark."], [])


@pytest.mark.one_release
def test_a_store_that_is_frozen_and_then_slow_is_not_waited_for(proxy, agent):
    id = agent.acknowledged["ada1x"]
    proxy.flowing.clear()
    assert_all_say("does not answer", agent)
    assert agent.call("show", id=id)["text"] == "Note on ada1x"
    assert agent.call("brief", focus="note")["hits"]
    link = agent.call("link", source=id, relation="concerns", target="walrus")
    assert agent.call("retract", id=link["id"])["seq"]
    assert agent.call("forget", id=link["id"])["degraded"]

    proxy.delay = 1  # it answers pings, and a query takes several round trips
    proxy.flowing.set()

    def is_left_out(tool, **arguments):
        assert "still recovering" in " ".join(agent.call(tool, **arguments)["degraded"])

    eventually(lambda: is_left_out("recall", query="ada1x"))
    eventually(lambda: is_left_out("show", id=id))
    eventually(lambda: is_left_out("status"))
    proxy.delay = 0
    agent.assert_heals()


@pytest.mark.one_release
def test_a_connection_that_fails_is_no_sign_of_life(proxy):
    """As when a firewall drops what is under way, and refuses whatever is new."""

    def cut_off(transaction):
        proxy.flowing.clear()
        proxy.shutdown()
        proxy.server_close()
        return transaction.run("RETURN 1").single()

    with (
        closing(Connection(load_settings())) as connection,
        pytest.raises(StoreUnavailable, match="does not answer"),
    ):
        connection.transaction(cut_off)


@pytest.mark.one_release
def test_connections_that_are_dropped_silently_cost_no_answer(proxy, agent):
    proxy.drop_connections()
    assert agent.ask("ada1x") == ""
    proxy.drop_connections()
    agent.work()
    agent.assert_heals()


@pytest.mark.one_release
def test_a_run_that_was_left_behind_is_not_tried_again(neo4j):
    runs, answered = [], threading.Event()

    def lost_once(transaction):
        runs.append(transaction)
        if len(runs) == 1:
            transaction.close()  # so the server does not list it
            answered.wait()
            raise SessionExpired("The dropped connection has timed out at last.")

    with closing(Connection(load_settings())) as connection:
        connection.row("RETURN 1")
        connection.transaction(lost_once)
        answered.set()
        time.sleep(1)
    assert len(runs) == 2


@pytest.mark.one_release
def test_a_slow_query_is_waited_for_and_runs_once(impatient):
    runs = []

    def pause(transaction):
        runs.append(transaction.run("RETURN 1").single())
        time.sleep(3)
        return "answered"

    with closing(Connection(load_settings())) as connection:
        connection.row("RETURN 1")
        assert connection.transaction(pause) == "answered"
    assert len(runs) == 1


@pytest.mark.one_release
def test_a_busy_machine_waits_longer_for_a_silent_server(proxy, monkeypatch):
    monkeypatch.setattr(liveness, "slowdown", lambda: 20)
    with closing(Connection(load_settings())) as connection:
        proxy.flowing.clear()
        threading.Timer(2.5, proxy.flowing.set).start()
        assert connection.row("RETURN 1") == [1]


def test_a_graph_wiped_by_cypher_is_rebuilt(admin, agent):
    scope = disk.open_chain().keys.log_id
    with agent.working():
        for _ in range(3):
            (deleted,) = admin.row(
                "MATCH (n {scope: $scope}) DETACH DELETE n RETURN count(*)", scope=scope, bulk=True
            )
            assert deleted
            eventually(lambda: assert_lacks_nothing(agent))
    agent.assert_heals()


def assert_lacks_nothing(agent):
    assert agent.ask("ada1x") == ""


@pytest.mark.slow
@pytest.mark.restarts_neo4j
def test_wiped_on_disk_and_then_restored_from_an_older_copy(own_neo4j, agent, tmp_path):
    secret = agent.call("remember", text="The zqcanary is secret.")["id"]
    agent.assert_heals()
    own_neo4j.stop()
    older = shutil.copytree(own_neo4j.directory / "data", tmp_path / "older")
    own_neo4j.wipe()
    assert_all_say("not searched", agent)
    own_neo4j.start()
    agent.call("forget", id=secret)
    agent.assert_heals()

    with agent.working():
        own_neo4j.kill()
    own_neo4j.wipe()
    shutil.copytree(older, own_neo4j.directory / "data")
    own_neo4j.start()
    agent.assert_heals()
    kept = run_json("cypher", f"MATCH (m:Memory {{id: '{secret}'}}) RETURN m.text")
    assert kept["rows"] == []


def test_a_wrong_password_that_becomes_right(admin):
    user = f"user{secrets.token_hex(4)}"  # its own, because Neo4j locks an account

    def set_password(verb, password):
        command = f"{verb} USER {user} SET PASSWORD $password CHANGE NOT REQUIRED"
        admin.row(command, password=password, bulk=True)

    set_password("CREATE", "the-old-password")
    login = {"GRAPHLORE_NEO4J_USER": user, "GRAPHLORE_NEO4J_PASSWORD": "the-new-password"}
    try:
        with agent_at_server(**login) as agent:
            assert_all_say("GRAPHLORE_NEO4J_PASSWORD", agent)
            set_password("ALTER", "the-new-password")
            agent.assert_heals()
    finally:
        admin.row(f"DROP USER {user}", bulk=True)


def test_an_expired_and_a_foreign_certificate(neo4j, tmp_path):
    good, foreign = (make_certificates(tmp_path / name) for name in ("good", "foreign"))
    expired = make_certificates(tmp_path / "expired", days=-1)
    trusted = tmp_path / "trusted.crt"
    trusted.write_bytes(good.read_bytes() + expired.read_bytes())
    with TlsProxy().serving() as proxy:
        proxy.show(good)
        through = {"GRAPHLORE_NEO4J_URI": proxy.uri, "GRAPHLORE_NEO4J_CA": str(trusted)}
        with agent_at_server(**through) as agent:
            agent.work()
            for bad, complaint in ((expired, "has expired"), (foreign, "not trusted (unable")):
                with agent.working():
                    proxy.show(bad)
                assert_all_say(complaint, agent)
            proxy.show(good)
            agent.assert_heals()


def test_an_event_that_neo4j_refuses_is_passed_over(agent):
    too_long_for_an_index = secrets.token_hex(20_000)
    with agent.working(), disk.open_chain().appending() as batch:
        notes = [{"text": f"walrus {number}", "kind": "note"} for number in range(5)]
        notes[2]["session"] = too_long_for_an_index
        events = [batch.add("memory.recorded", "bo", {}, note) for note in notes]
    agent.work()
    named = (
        f"events that the store refused are passed over: {events[2].seq}; "
        "`graphlore rebuild` tries them again"
    )
    agent.assert_heals(lacking=named)
    assert len(agent.call("recall", query="walrus")["hits"]) == 4
    assert run_json("status")["degraded"] == [named]
