"""What was imported and then forgotten goes from every log, and no later import restores it."""

import json
import os
import time

import pytest

import graphlore
from graphlore.features.importer.readers.record_layout import Layout
from tests.features.erasure.test_forget import CANARY
from tests.features.erasure.test_forget_all import traces
from tests.features.erasure.test_places import use


def id_of(memory, words=CANARY):
    return memory.recall(words)["hits"][0]["id"]


@pytest.mark.parametrize("by", ["the server's id", "the local id", "a later push"])
def test_a_memory_that_push_matched_goes_from_both_logs(home, server, monkeypatch, tmp_path, by):
    (file := tmp_path / "memories.jsonl").write_text(json.dumps({"text": f"The {CANARY} sings"}))
    with graphlore.open() as alone:
        alone.import_(file)
        use(server, monkeypatch, server.key("ann"))
        with graphlore.open() as ann:
            ann.import_(file)
            ann.push()
            here, there = id_of(alone), id_of(ann)
            assert here != there
            if by == "a later push":
                alone.forget(here)
                ann.push()
            else:
                ann.forget(here if by == "the local id" else there)
            assert traces(home) == traces(server.home) == []


def test_a_forgotten_turn_stays_out_when_its_transcript_is_read_differently(home, tmp_path):
    def import_prompts(memory, *prompts):
        lines = (
            {"type": "user", "sessionId": "s", "uuid": str(n), "cwd": "/shop"}
            | {"timestamp": f"2026-01-01T00:00:0{n}Z", "message": {"role": "user", "content": text}}
            for n, text in enumerate(prompts)
        )
        (file := tmp_path / "session.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return memory.import_(file)["imported"]

    with graphlore.open() as memory:
        assert import_prompts(memory, f"The {CANARY} sings") == 1
        memory.forget(id_of(memory))
        pasted = f'<pasted_content id="1">The {CANARY} sings</pasted_content id="1">'
        assert import_prompts(memory, pasted, "The walrus sings") == 1
        assert traces(home) == []


def test_a_forgotten_decision_record_stays_out_until_it_is_edited(home, monkeypatch, tmp_path):
    record = "# Queue\n## Status\nAccepted\n## Decision\nUse {}.".format
    (file := tmp_path / "0001-queue.md").write_text(record(CANARY))
    os.utime(file, (time.time() - 60,) * 2)
    with graphlore.open() as memory:
        with monkeypatch.context() as earlier_release:
            earlier_release.setattr(Layout, "text", lambda *_: f"Read otherwise: {CANARY}")
            memory.import_(file)
        memory.forget(id_of(memory))
        assert memory.import_(file)["imported"] == 0 and traces(home) == []
        file.write_text(record("Celery"))
        assert memory.import_(file)["imported"] == 1
