"""What the console asks for."""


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

    stage.call("graph", id="Redis")
    stage.call("graph", id=kept)
    stage.call("entities")
    stage.call("sessions")
    stage.ask_later("sessions")
    stage.call("usage")
    stage.call("whoami")
