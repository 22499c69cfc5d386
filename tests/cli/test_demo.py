"""`graphlore demo`."""

from contextlib import closing

from graphlore.settings import load_settings
from graphlore.store.neo4j.connection import Connection
from tests.processes import git, run


def in_neo4j():
    """The demo's nodes; and in a database that nobody else uses, the indexes too."""
    with closing(Connection(load_settings())) as connection:
        if connection.row("MATCH (n) RETURN count(n)") == [0]:
            return connection.row("SHOW INDEXES YIELD name ORDER BY name RETURN collect(name)")
        return connection.row("MATCH (n {project: 'demo'}) RETURN count(n)")


def test_the_demo_tells_its_story_and_leaves_nothing_behind(store, model, home, tmp_path):
    git(tmp_path / "repository", "init")
    for message in ("Open the shop", "Fix a crash on an empty cart", "Add a wish list"):
        git(tmp_path / "repository", "commit", "--allow-empty", "-m", message)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    places = {"TMPDIR": str(scratch), "GRAPHLORE_VECTOR_CACHE": str(scratch / "vectors")}
    before = store == "neo4j" and in_neo4j()
    done = run("demo", cwd=tmp_path / "repository", **places)

    assert done.returncode == 0, done.stderr
    answers = [part.partition("</memories>")[0] for part in done.stdout.split("agent> recall")[1:]]
    paraphrased, history, changed, earlier = answers
    assert "Stripe may deliver a webhook more than once" in paraphrased
    assert "Fix a crash on an empty cart" in history
    assert "through Celery" in earlier
    assert "Dramatiq" in changed and "Dramatiq" not in earlier
    assert f"on the {store} store" in done.stdout and "is genuine" in done.stdout
    assert not home.exists() and not list(scratch.glob("[gv]*"))
    assert store != "neo4j" or in_neo4j() == before
