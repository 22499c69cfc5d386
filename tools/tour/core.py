"""Memories, their versions and their ends: only what the first release had."""

import json

JOBS = "import dramatiq\n\n\ndef send_invoice(order):\n    return order.total\n"
QUEUE = "What do background jobs go through?"


def play(stage):
    stage.commit("Send invoices in the background", {"jobs.py": JOBS})
    stage.call("import", path=stage.repository)
    stage.ask_later("recall", query="Send invoices", kind="commit")
    _versions(stage)
    _varieties(stage)
    _ends(stage)
    stage.call("brief", focus="background jobs")
    stage.command("key create", "ada", "--project", "shop")
    stage.command("key create", "cy", "--all-projects", "--right", "read")
    stage.command("key revoke", "cy")
    stage.command("key list")


def _versions(stage):
    decision = {"kind": "decision", "key": "job-queue", "about": ["jobs.py"]}
    for text, at in (("Celery", "2024-01-10"), ("Dramatiq", "2024-06-01"), ("RQ", "2023-03-01")):
        written = stage.call(
            "remember", text=f"Background jobs go through {text}.", at=at, **decision
        )
        stage.show(written["id"])
    stage.call("verify", cite=written["cite"])
    stage.ask_later("verify", cite=written["cite"])
    stage.call("recall", query=QUEUE, explain=True)
    stage.call("recall", query="How did the background jobs change over time?", history=True)
    for as_of in (None, "2024-03-01", "2023-04-01"):
        stage.ask_later("recall", query=QUEUE, kind="decision", as_of=as_of)

    link = stage.call("link", source="checkout", relation="depends-on", target="Redis")
    stage.call("show", id="Redis")
    stage.show(link["id"])
    stage.ask_later("recall", query="What does checkout depend on?")


def _varieties(stage):
    lines = [{"text": "Prices are kept in cents: 1 € is 100. 価格は整数です。", "ref": "prices"}]
    (stage.folder / "notes.jsonl").write_text("\n".join(map(json.dumps, lines)))
    stage.call("import", path=stage.folder / "notes.jsonl")
    stage.ask_later("recall", query="価格")

    said = {"kind": "turn", "session": "onboarding"}
    for given in (
        {
            "text": "Never deploy on Fridays.",
            "pin": True,
            "importance": 0.9,
            "tags": ["release"],
            "meta": {"ticket": 7},
        },
        {"text": "The sale ends on Sunday.", "at": "2024-02-01", "ttl": "7d"},
        {"text": "Where do refunds go?", "speaker": "user", **said},
        {"text": "Refunds go back to the same card.", "speaker": "assistant", **said},
        {"text": "Parcels are weighed twice. " * 40 + "Labels are printed by the zebra."},
    ):
        stage.show(stage.call("remember", **given)["id"])
    stage.ask_later("recall", query="Who prints labels, the zebra?")

    retried = {"text": "Stock is counted each night.", "ref": "stock"}
    stage.call("remember", **retried)
    stage.ask_later("remember", **retried)

    private = stage.call("remember", by="ben", text="My draft is called heron.", private=True)
    stage.show(private["id"], by="ben")
    for agent in ("ben", "ada"):
        stage.ask_later("recall", by=agent, query="heron")
    stage.ask_later("show", id=private["id"])

    other = stage.call("remember", text="The blog is built with Hugo.", project="blog")
    stage.call("recall", query="blog Hugo", projects=["blog"])
    stage.show(other["id"], project="blog")


def _ends(stage):
    wrong = stage.call("remember", text="Coupons can be stacked.")["id"]
    stage.call("retract", id=wrong, why="Only one counts.")
    erased = stage.call("remember", text="The vault opens with quokka.")["id"]
    stage.call("forget", id=erased, why="It was a secret.")
    stage.show(wrong)
    stage.ask_later("show", id=erased)
    for word in ("coupons stacked", "quokka"):
        stage.ask_later("recall", query=word)
