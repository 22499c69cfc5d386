"""Hooks, the code, documents and sharing."""

from tests.features.sessions.agent import Agent
from tools.tour.core import JOBS

RECORD = (
    "# 1. Use Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\nOrders are kept in Postgres.\n"
)
LONG_OUTPUT = "".join(f"tests/test_jobs.py::test_{n} PASSED\n" for n in range(60))


def play(stage):
    files = {"docs/adr/0001-use-postgres.md": RECORD, "fax.py": "def send_fax():\n    pass\n"}
    stage.commit("Record why we use Postgres", files)
    stage.call("doctor")
    stage.call("init", client=["cursor"])
    stage.call("init", client=["cursor"], uninstall=True)
    stage.call("recall", query="Where are orders kept? Postgres")
    stage.ask_later("recall", query="orders Postgres", kind="decision")
    _code(stage)
    _session(stage)
    _sharing(stage)
    stage.call("prefer", text="Answer in British English.")
    stage.call("prefer")
    stage.ask_later("prefer")
    stage.call("remember", text="Staging uses DB_PASSWORD=made-up-for-this-tour")
    stage.call("kept", limit=100)
    stage.call("pause")
    stage.call("status")
    stage.call("resume")


def _code(stage):
    trap = {"kind": "gotcha", "about": ["jobs.py::send_invoice"]}
    id = stage.call("remember", text="Invoices leave out the tax.", **trap)["id"]
    stage.git("rm", "--quiet", "fax.py")
    stage.commit("Round invoices", {"jobs.py": JOBS.replace("order.total", "round(order.total)")})
    stage.call("index")
    stage.call("outline", path="jobs.py")
    stage.call("stale")
    stage.call("confirm", id=id)
    stage.show(id)


def _session(stage):
    agent = Agent(stage.repository, "monday")
    agent.start()
    agent.prompt("We decided to retry failed payments three times.")
    agent.fails("pytest", "ModuleNotFoundError: No module named 'dramatiq'")
    agent.edit("jobs.py")
    agent.passes("pytest", LONG_OUTPUT)
    agent.stop("Failed payments are now retried.")
    stage.ask_later("recall", query="ModuleNotFoundError dramatiq", kind="fix")

    stage.call("calls", id=stage.call("calls")["calls"][0]["id"])
    stage.ask_later("calls", session="monday")
    blob = stage.call("output")["outputs"][0]["id"]
    stage.call("output", id=blob, lines="1-3")
    stage.ask_later("output", id=blob, lines="1-3")


def _sharing(stage):
    id = stage.call("remember", text="Receipts are sent by email.", kind="fact")["id"]
    stage.call("share", ids=[id])
    stage.commit("Share two memories", {".graphlore/memories/vat.md": "VAT is rounded per line.\n"})
    stage.call("recall", query="How is VAT rounded?")
    stage.ask_later("recall", query="How is VAT rounded?")
    stage.call("share")
    stage.call("share", ids=[id], remove=True)
