"""What the console asks for."""

from tests.features.sessions.agent import Agent


def play(stage):
    kept, loose = (
        stage.call("remember", text=text, about=["jobs.py"])["id"]
        for text in ("Gift cards never expire.", "Gift wrap is free.")
    )
    for id in (kept, loose):
        stage.call("pin", id=id)
    stage.call("unpin", id=loose)
    for query in ("gift cards", "gift wrap"):
        stage.ask_later("recall", query=query)

    typo = stage.call("remember", text="Returns are taken for 3 days.")["id"]
    stage.call("correct", id=typo, text="Returns are taken for 30 days.", always_wrong=True)
    stage.ask_later("recall", query="returns are taken")
    Agent(stage.repository, "rules").prompt("From now on, never use tabs in this project.")
    captured = [rule for rule in stage.call("rule_list")["rules"] if not rule["confirmed"]]
    stage.call("rule_confirm", id=captured[0]["id"])

    stage.call("graph", id="Redis")
    stage.call("graph", id=kept)
    stage.call("entities")
    stage.call("sessions")
    stage.ask_later("sessions")
    stage.call("usage")
    stage.call("whoami")
