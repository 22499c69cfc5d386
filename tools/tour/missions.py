"""A mission: Ada leads, and Ben works."""

import time

PHASES = ["Survey: the jobs are listed", "Move: the jobs run"]


def play(stage):
    stage.call("agent_join", role="lead")
    stage.call("agent_join", by="ben", role="worker", lead="ada")
    dropped = stage.call("mission_start", objective="Rewrite the shop")["id"]
    stage.call("mission_abandon", mission=dropped, why="It is too much.")
    mission = stage.call("mission_start", objective="Move the jobs", phases=PHASES)["id"]
    _findings(stage, _tasks(stage))
    _messages(stage)
    stage.call("phase_check", evidence=["1=file:jobs.py"])
    stage.call("phase_close", summary="There is one job.")
    stage.call("handoff", summary="The survey is done.", next=["Move it"], risks=["Lost retries"])
    stage.call("message_ack", id=["all"])
    stage.call("mission_status")
    stage.call("mission_show", mission=mission)
    stage.call("trace", mission=mission)
    for verb in ("mission_list", "finding_list", "agent_ledger"):
        stage.call(verb)
        stage.ask_later(verb)
    stage.ask_later("task_list", state="all")


def _tasks(stage):
    def claim(id, **more):
        lease = stage.call("task_claim", by="ben", id=id, **more)["lease"]
        return {"by": "ben", "id": id, "lease": lease}

    listing, flaky, needless = (
        stage.call("task_add", title=title, files=["jobs.py"])["id"]
        for title in ("List the background jobs", "Time the jobs", "Draw the jobs")
    )
    stage.call("task_depend", id=needless, on=[listing])
    stage.call("task_cancel", id=needless, note="Nobody asked.")

    stage.call("task_release", **claim(listing), note="I have not begun.")
    claim(listing, ttl="1s")
    time.sleep(1.1)  # so that it lapses
    held = claim(listing)
    stage.call("task_renew", **held)
    stage.call("task_note", by="ben", id=listing, note="Only jobs.py has any.")
    stage.call("task_list", by="ben")
    stage.call("mission_status")
    stage.call("task_done", **held, note="There is one.")

    for _ in range(3):
        stage.call("task_fail", **claim(flaky), note="The clock jumped.")
    stage.call("task_claim", by="ben")
    stage.call("task_retry", id=flaky, note="The clock is mended.")
    stage.call("task_show", id=listing)
    stage.ask_later("task_show", id=listing)
    return listing


def _findings(stage, task):
    def report(text, **more):
        given = {"text": text, "evidence": ["file:jobs.py"], "task": task} | more
        return stage.call("finding_report", by="ben", **given)["id"]

    three, five = (report(f"A job is tried {n} times.", key="tries", value=n) for n in "35")
    later, hasty = report("Jobs are slow on Mondays."), report("Jobs need no broker.")
    stage.call("inbox")
    stage.call("finding_review")
    stage.call("finding_reject", id=five, why="That is staging.")
    stage.call("finding_defer", id=later)
    for id in (three, hasty):
        stage.call("finding_accept", id=id)
        stage.show(stage.call("finding_promote", id=id)["memory"])
    stage.call("finding_rollback", id=hasty, why="They need Redis.")


def _messages(stage):
    sent = stage.call("message_send", by="ben", text="Which broker?", type="question")
    stage.call("message_list")
    stage.call("message_ack", id=[sent["id"]])
    stage.call("message_send", text="Use Redis.", to="role:tester")
    stage.call("agent_join", by="cy", role="tester")
    stage.ask_later("message_list", by="cy")
