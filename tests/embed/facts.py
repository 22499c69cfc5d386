"""Memories, and questions that share no word with them, so that only vectors can answer."""

import json
import time

FACTS = {
    "kitten napping": "The cat sleeps on the sofa all afternoon.",
    "payment charges": "Customers are billed through Stripe invoices monthly.",
    "rainy forecast": "A storm with heavy showers is expected.",
}


def teach(memory):
    for text in FACTS.values():
        memory.remember(text)


def answers(recall):
    """Asserts that each question is answered. Returns what the last reply lacked."""
    for question, text in FACTS.items():
        reply = recall(question)
        assert [hit["text"] for hit in reply["hits"][:1]] == [text], reply
    return reply["degraded"]


def import_filler(memory, folder, count):
    lines = [json.dumps({"text": f"Build {n} passed."}) for n in range(count)]
    (folder / "filler.jsonl").write_text("\n".join(lines))
    memory.import_(folder / "filler.jsonl")


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
