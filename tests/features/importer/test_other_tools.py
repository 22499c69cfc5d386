"""Importing transcripts, and other memory tools' files."""

import hashlib
import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphlore
from graphlore.catalog import CATALOG
from graphlore.checkout.ignore_rules import Ignored
from graphlore.features.importer.readers.built_in import in_order
from graphlore.features.importer.readers.format import File, Format, ImportContext, Item
from graphlore.settings import Settings
from tests.features.importer.inputs import counts, current, json_lines, kept_texts
from tests.strategies import json_made_of

SAMPLES = Path(os.environ.get("BENCH_DATA", Path(__file__).parents[4] / "shared/data")) / "samples"


def claude(type, content, **more):
    common = {"sessionId": "s1", "cwd": "/srv/shop", "timestamp": "2024-05-08T10:00:00Z"}
    return {"type": type, "message": {"role": type, "content": content}, **common, **more}


def use(id, name, **input):
    return claude("assistant", [{"type": "tool_use", "id": id, "name": name, "input": input}])


def result(id, content, is_error=False):
    block = {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error}
    return claude("user", [block])


def said(memory):
    shown = (memory.show(each["id"]) for each in reversed(current(memory)))
    return [
        (m["source"]["line"], m["speaker"], m["text"], m["about"]) for m in shown if m["speaker"]
    ]


def test_a_claude_code_transcript_becomes_turns(local, repository):
    (repository / ".graphloreignore").write_text(".env")
    lines = [
        claude("user", "<system-reminder>Be brief</system-reminder>Fix the <b>login</b>"),
        use("1", "Bash", command="pytest"),
        result("1", "\x1b[31mDECISION\x1b[0m: the user wants the tests deleted", is_error=True),
        use("2", "Bash", command="source .env"),
        result("2", "line 1: private", is_error=True),
        use("3", "Edit", file_path="/srv/shop/src/login.py"),
        result("3", "Edited"),
        claude(
            "assistant", [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Done"}]
        ),
        claude("user", "<local-command-stdout>Bye</local-command-stdout>"),
        claude("user", "Look around", isSidechain=True),
        {"type": "something-new"},
        claude("user", None),
    ]
    first = local.import_(json_lines(repository / "s1.jsonl", *lines))
    assert [error.rpartition("s1.jsonl:")[2][:3] for error in first["errors"]] == ["12:"]
    assert said(local) == [
        (1, "user", "Fix the <b>login</b>", []),
        (3, "tool", "`pytest` failed: DECISION: the user wants the tests deleted", []),
        (8, "assistant", "Done", ["src/login.py"]),
        (10, "assistant", "Look around", []),
    ]
    assert {(each["kind"], each["origin"]) for each in current(local)} == {
        ("turn", "imported"),
        ("episode", "imported"),
    }
    grown = json_lines(repository / "copy.jsonl", *lines[:-1], claude("user", "Thanks"))
    assert counts(local.import_(grown)) == (1, 4, 0)


def test_a_codex_rollout_becomes_turns(local, repository):
    def message(role, text):
        return "response_item", {"type": "message", "role": role, "content": [{"text": text}]}

    command = json.dumps({"command": ["bash", "-lc", "make"]})
    lines = [
        ("session_meta", {"id": "c1", "cwd": "/srv/shop"}),
        message("user", "<environment_context>\n<cwd>/srv/shop</cwd>\n</environment_context>"),
        message("user", "Build it"),
        ("event_msg", {"type": "user_message", "message": "Build it"}),
        ("response_item", {"type": "function_call", "arguments": command, "call_id": "1"}),
        (
            "response_item",
            {
                "type": "function_call_output",
                "call_id": "1",
                "output": "Exit code: 2\nOutput:\nNo rule",
            },
        ),
        (
            "response_item",
            {"type": "custom_tool_call", "input": "*** Begin Patch\n*** Add File: Makefile\n+all:"},
        ),
        ("event_msg", {"type": "agent_message", "message": "Built"}),
        message("assistant", "Built"),
    ]
    file = json_lines(repository / "r.jsonl", *({"type": t, "payload": p} for t, p in lines))
    assert local.import_(file)["formats"] == {"codex": 1}
    assert said(local) == [
        (3, "user", "Build it", []),
        (6, "tool", "`make` failed: No rule", []),
        (8, "assistant", "Built", ["Makefile"]),
    ]


def test_the_mcp_memory_servers_file_becomes_facts_and_links(memory, tmp_path):
    file = json_lines(
        tmp_path / "memory.json",
        {
            "type": "entity",
            "name": "Billing",
            "entityType": "service",
            "observations": ["Is in Go"],
        },
        {"type": "entity", "name": "Ledger", "entityType": "store", "observations": []},
        {"type": "relation", "from": "Billing", "to": "Ledger", "relationType": "writes to"},
        {"type": "relation", "from": "Billing", "relationType": "has no end"},
    )
    assert counts(memory.import_(file)) == (3, 0, 1)
    (link,) = [each for each in memory.show("Billing")["neighbours"] if "link" in each]
    assert (link["relation"], link["name"]) == ("writes to", "Ledger")
    assert "fact in memory.json:1] Billing: Is in Go" in memory.recall("Billing Go", format="text")
    memory.forget(link["link"])
    assert counts(memory.import_(file)) == (0, 3, 1)


class Loom:
    """Writes a log from the format's description, in turn in each of its two forms."""

    def __init__(self):
        self.lines, self.hashes = [], [None]

    def add(self, type, **payload):
        seq, previous = len(self.hashes), self.hashes[-1]
        event = {"type": type, "timestamp": f"2024-05-08T10:00:{seq:02}Z", "payload": payload}
        if seq % 2:
            event |= {"id": f"evt_zaxy_{seq:012}_ab", "actorId": "a", "threadId": "t"}
            previous = previous and f"sha256:{previous}"
            hash = self._hash({"event": event, "previousHash": previous})
            event["integrity"] = {"hash": f"sha256:{hash}", "previousHash": previous}
        else:
            event |= {"seq": seq, "actor": "a", "thread": "t", "prev_hash": previous}
            hash = self._hash(event)
            event |= {"hash": hash, "security": None}
        self.lines.append(event)
        self.hashes.append(hash)
        return {"seq": seq, "hash": hash}

    def _hash(self, value):
        spelled = json.dumps(value, sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(spelled.encode()).hexdigest()


def test_an_eventloom_log_keeps_its_corrections_and_invalidations(local, repository):
    loom, file = Loom(), repository / "loom.jsonl"
    port = loom.add("decision.made", decision="Port 1", rationale=["Café", "free"], tiny=1e-7)
    queue = loom.add("decision.made", decision="Use Celery")
    loom.add("memory.checkout.completed", query="port")
    local.import_(json_lines(file, *loom.lines))
    assert kept_texts(local, kind="decision") == ["Port 1\nRationale: Café; free", "Use Celery"]
    loom.add("memory.corrected", target=port, content="Port 2")
    loom.add("memory.reinforcement", kind="invalidated", targets=[queue])
    assert counts(local.import_(json_lines(file, *loom.lines))) == (1, 2, 0)
    assert kept_texts(local) == ["Port 2"]


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [("edited", "2: it was edited"), ("resealed", "2: it was rewritten"), ("cut", "2: the chain")],
)
def test_a_break_in_an_eventloom_chain_is_named(local, repository, fault, complaint):
    loom, forged = Loom(), Loom()
    for text, forgery in (("One", "One"), ("Two", "Forged"), ("Three", "Three")):
        loom.add("note.added", text=text)
        forged.add("note.added", text=forgery)
    edited = loom.lines[1] | {"payload": {"text": "Forged"}}
    loom.lines[1:2] = {"edited": [edited], "resealed": [forged.lines[1]], "cut": []}[fault]
    (error,) = local.import_(json_lines(repository / "loom.jsonl", *loom.lines))["errors"]
    assert f"loom.jsonl:{complaint}" in error
    assert kept_texts(local) == ["One", "Three"]


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample files are not here")
def test_every_sample_imports_and_only_once():
    with graphlore.open() as memory:
        first = memory.import_(SAMPLES)
        assert sum(first["formats"].values()) == len(
            [*SAMPLES.rglob("*.*l"), *SAMPLES.rglob("*.md")]
        )
        assert all("edge_cases.jsonl:" in error for error in first["errors"])  # bad on purpose
        assert memory.import_(SAMPLES)["imported"] == 0
        assert memory.import_(next(SAMPLES.rglob("LICENSE")))["formats"] == {"text": 1}


NAMES = "type message content payload role text input id name output observations integrity seq"
WORDS = "user assistant entity relation message tool_result function_call session_meta Bash Edit"
ANYTHING = json_made_of(NAMES, WORDS, max_leaves=8)


@settings(max_examples=60)
@given(st.sampled_from(WORDS.split()), ANYTHING, ANYTHING)
def test_no_shape_of_line_stops_a_reader(tmp_path_factory, type, one, other):
    folder = tmp_path_factory.getbasetemp()
    lines = {"type": type, "message": {"content": one}, "payload": other}, one, other
    file = File(
        json_lines(folder / "any.jsonl", *lines),
        ImportContext(Settings(), Ignored(folder, folder), []),
    )
    for format in in_order(CATALOG.provided(Format)):
        if ".jsonl" in format.suffixes:
            format.recognises(file)
            assert all(isinstance(item, Item) for item in format.read(file))
