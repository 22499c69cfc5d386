"""What an operator does, and the marks that accidents leave in a log."""

import secrets
from datetime import UTC, datetime, timedelta

from graphlore.index.memory import FORKED, RECORDED
from graphlore.log.chain import SYSTEM_AGENT
from graphlore.log.project_folders import project_folder
from graphlore.settings import DEFAULT_EMBEDDER


def play(stage):
    guide = stage.folder / "guide.md"
    for opening in ("", "# Tools\n\nBring a tape gun.\n\n"):  # the second moves a passage
        guide.write_text(f"{opening}# Packing\n\nHeavy parcels go at the bottom.\n")
        stage.call("import", path=guide)
    _accidents(stage)
    _projects(stage)
    stage.call("cypher")
    stage.call("rebuild")
    stage.call("verify")
    stage.call("status")
    stage.call("push", project="blog", to=stage.folder / "laptop")
    spare = {"home": stage.folder / "laptop", "embedder": DEFAULT_EMBEDDER}
    stage.call_with(spare, "re-embed", project="blog")
    stage.close()
    stage.command("backup", stage.folder / "backup.zip")
    stage.command("restore", stage.folder / "backup.zip", home=stage.folder / "restored")


def _projects(stage):
    for name in ("drafts", "sketches", "scrap"):
        stage.call("remember", text=f"The {name} are in the top drawer.", project=name)
    stage.call("project_rename", name="drafts", to="ideas")
    stage.call("project_merge", name="sketches", into="ideas")
    stage.call("project_delete", name="scrap", yes=True)
    stage.call("project_list")
    stage.ask_later("recall", query="sketches drawer", project="drafts")


def _accidents(stage):
    stage.call("remember", text="The attic is dry.", project="attic")
    stage.close()
    (project_folder(stage.home, "attic") / "log.head").unlink()
    stage.call("remember", text="The attic has a ladder.", project="attic")
    stage.close()
    segment = project_folder(stage.home, "attic") / "log" / "00000001.jsonl"
    segment.write_bytes(segment.read_bytes().replace(b"ladder", b"laddes"))
    stage.call("verify", repair=True, project="attic")
    # As when two copies of a log meet in one Neo4j, which the tour does without.
    stage.memory().workspace.project("attic").write(
        lambda log: log.append(FORKED, SYSTEM_AGENT, {"scope": secrets.token_hex(16)}, {})
    )
    # As when the clock was a day ahead. The next call finds it right again.
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    with stage.memory().workspace.project("attic").journal.chain.appending() as batch:
        batch.add(RECORDED, "ada", {}, {"text": "The roof is new.", "kind": "note"}, at=tomorrow)
    stage.call("status", project="attic")
    stage.ask_later("recall", query="attic ladder", project="attic")
