import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry import trace
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import graphlore
from graphlore.adapters.conversation import ConversationMemory
from graphlore.features.sessions.capture.activity import hook_activity
from tests.adapters.helpers import FACT, QUESTION, example
from tests.remote.team_server import Server, command


@pytest.fixture(scope="module")
def exporter():
    """A process can set its provider only once, so it is shut down and not removed."""
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    yield exporter
    exporter.shutdown()


def test_verbs_and_lanes_have_spans_without_words(exporter, knowing):
    knowing.recall(QUESTION)
    assert exporter.get_finished_spans() == ()
    with (
        graphlore.open(traces=True) as memory,
        trace.get_tracer("app").start_as_current_span("app"),
    ):
        id = memory.remember("Canary tokens expire.", key="canary", session="s")["id"]
        memory.recall("canary tokens", projects=["all"])
        with pytest.raises(graphlore.NotFound):
            memory.retract("canary")
    spans = {span.name: span for span in exporter.get_finished_spans()}
    assert spans["upsert_memory"].attributes["gen_ai.memory.record.id"] == id
    assert spans["search_memory"].attributes["gen_ai.memory.record.count"] == 2
    assert spans["search_memory"].parent == spans["app"].context
    assert spans["lane keyword"].parent == spans["search_memory"].context
    assert spans["delete_memory"].attributes["error.type"] == "NotFound"
    assert "canary" not in "".join(s.to_json() for s in exporter.get_finished_spans()).lower()


def spans_of(document):
    ParseDict(document, ExportTraceServiceRequest())  # it refuses any field that OTLP lacks
    spans = document["resourceSpans"][0]["scopeSpans"][0]["spans"]
    assert len({bytes.fromhex(span["spanId"]) for span in spans}) == len(spans)
    assert {len(bytes.fromhex(span["traceId"])) for span in spans} == {16}
    return spans


def test_a_session_is_exported_without_words(knowing):
    knowing.remember("A canary.", session="sé")
    knowing.remember("Elsewhere.", session="other")
    with graphlore.open(agent="bo") as bo:
        bo.remember("A private canary.", session="sé", private=True)
    call = {"id": "a" * 12, "session": "sé", "client": "codex", "action": "run", "tool": "Bash"}
    call |= {"happened_at": "2024-01-01", "outcome": "failed", "command": "echo canary"}
    hook_activity.call(knowing.workspace, {"calls": [call]})
    assert FACT in ConversationMemory(knowing).context(QUESTION, "sé")
    document = knowing.trace("sé")
    root, *spans = spans_of(document)
    assert [s["name"] for s in spans] == ["execute_tool Bash", "create_memory", "search_memory"]
    assert {span["parentSpanId"] for span in spans} == {root["spanId"]}
    assert spans[0]["status"] == {"code": 2} and root["startTimeUnixNano"] == f"1704067200{0:09}"
    assert json.loads(knowing.trace("sé", format="text")) == document
    assert "canary" not in json.dumps(document)
    assert "graphlore.truncated" in json.dumps(cut := knowing.trace("sé", limit=2))
    assert len(spans_of(cut)) == 2
    with pytest.raises(graphlore.NotFound, match="session"):
        knowing.trace("unknown")
    with pytest.raises(graphlore.InvalidInput, match="either"):
        knowing.trace()


def test_a_trace_names_no_forgotten_or_private_memory(knowing):
    with graphlore.open(agent="bo") as bo:
        secret = bo.remember("The staging database is called heron.", private=True)["id"]
        assert secret in ConversationMemory(bo).context("What is the staging database called?", "s")
        assert secret in json.dumps(bo.trace("s"))
    (fact,) = (hit["id"] for hit in knowing.recall(QUESTION)["hits"])
    assert fact in ConversationMemory(knowing).context(QUESTION, "s")
    knowing.forget(fact)
    assert not any(id in json.dumps(knowing.trace("s")) for id in (secret, fact))


def test_a_mission_is_exported_as_a_tree(knowing):
    knowing.task_add("No part of it")
    mission = knowing.mission_start("Ship the canary")["id"]
    task = knowing.task_add("Feed the canary", mission=mission)["id"]
    lease = knowing.task_claim(task)["lease"]
    knowing.task_fail(task, lease=lease, note="The canary flew")
    spans = spans_of(knowing.trace(mission=mission))
    names = {span["spanId"]: span["name"] for span in spans}
    assert [(names.get(span.get("parentSpanId")), span["name"]) for span in spans] == [
        (None, "invoke_workflow"),
        ("invoke_workflow", "phase"),
        ("phase", "task"),
        ("task", "task.claimed"),
        ("task", "task.failed"),
    ]
    assert "canary" not in json.dumps(spans)
    with pytest.raises(graphlore.NotFound, match="mission"):
        knowing.trace(mission=task)


@contextmanager
def collector():
    spans = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                spans.extend(span for scope in resource.scope_spans for span in scope.spans)
            self.send_response(200 if self.path == "/v1/traces" else 404)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", spans
        server.shutdown()


@pytest.mark.slow
def test_a_command_and_its_team_server_send_one_trace(tmp_path):
    with collector() as (url, spans), Server(tmp_path, traces_url=url) as server:
        run = command("remember", FACT, traces_url=url, **server.settings(server.key("ada")))
        assert run.returncode == 0, run.stderr
        server.process.terminate()
        server.process.wait()
    sent, served = (span for span in spans if span.name == "create_memory")
    assert sent.trace_id == served.trace_id
    assert sent.span_id == served.parent_span_id or served.span_id == sent.parent_span_id


@pytest.mark.slow
def test_the_example():
    printed = example("tracing")
    assert "search_memory" in printed and "resourceSpans" in printed and "tokens" not in printed
