"""Graphiti's keyword and vector node searches, on the Neo4j that holds the same memories for us.

Its nodes are loaded directly, so no LLM is needed. They share the label Entity with ours, and are
kept apart by their `group_id`. Its time includes neither MCP nor the question's embedding.
"""

import json
import subprocess
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from bench.speed.corpus import chunks, embedder
from bench.speed.loading import grow, logged
from bench.speed.peers.environments import bare_environment, python_of
from bench.speed.servers import stdio_client
from bench.speed.timing import BadAnswer, Recalls, interleaved, percentiles, split
from graphlore.settings import load_settings
from graphlore.store.neo4j.connection import Connection

_GROUP = "graphlorebench"
_INDEXES = {  # those of Graphiti's that these searches use
    "entity_group_id": "INDEX {} FOR (n:Entity) ON (n.group_id)",
    "node_name_and_summary": "FULLTEXT INDEX {} FOR (n:Entity) "
    "ON EACH [n.name, n.summary, n.group_id]",
}
_CREATE = """
    UNWIND $rows AS row
    CREATE (n:Entity {
        uuid: randomUUID(), group_id: $group, created_at: datetime(),
        name: left(row[0], 80), summary: row[0]
    })
    WITH n, row CALL db.create.setNodeVectorProperty(n, 'name_embedding', row[1])"""
_DELETE = "MATCH (n:Entity {group_id: $group}) CALL (n) { DELETE n } IN TRANSACTIONS"


async def compare(corpus, home, size, questions, warm_up, our_warm_up):
    """Rows of what was measured, our milliseconds, theirs, and the factor aimed at."""
    if logged(home) > size:
        raise SystemExit(f"{home} holds more than {size:,} memories; give another --home")
    grow(corpus, home, size)
    settings = load_settings(home=home)
    warming, questions = split(corpus.questions, questions, max(warm_up, our_warm_up))
    with _loaded(settings, corpus, size), _worker(settings) as worker:
        async with stdio_client(home) as client:
            recalls = Recalls(client)
            contenders = {"graphlore": recalls, "graphiti": partial(_time_search, worker)}
            await recalls.first(questions[0])
            await interleaved({"graphlore": recalls}, warming[warm_up:])
            await interleaved(contenders, warming[:warm_up])
            times = await interleaved(contenders, questions)
    return [("recall", *(percentiles(taken)["p50"] for taken in times.values()), 40)]


@contextmanager
def _loaded(settings, corpus, size):
    """Its nodes and indexes, until the block ends."""
    with closing(Connection(settings)) as connection:
        run = partial(connection.row, bulk=True, group=_GROUP)
        (present,) = run("SHOW INDEXES YIELD name RETURN collect(name)")
        missing = [name for name in _INDEXES if name not in present]
        try:
            run(_DELETE)  # whatever a killed run has left
            for chunk in chunks(0, size, 2000):
                texts = (corpus.memory(number)["text"] for number in chunk)
                run(_CREATE, rows=list(zip(texts, corpus.vectors(chunk).tolist(), strict=True)))
            for name in missing:
                run(f"CREATE {_INDEXES[name].format(name)}")
            run("CALL db.awaitIndexes(3600)")
            yield
        finally:
            for name in missing:
                run(f"DROP INDEX {name} IF EXISTS")
            run(_DELETE)


@contextmanager
def _worker(settings):
    command = [python_of("graphiti"), "-I", Path(__file__).with_name("graphiti_worker.py")]
    options = {
        "env": bare_environment(settings.home, GRAPHITI_TELEMETRY_ENABLED="false"),
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
    }
    connection = {
        "uri": settings.neo4j_uri,
        "user": settings.neo4j_user,
        "password": settings.neo4j_password.get_secret_value(),
        "database": settings.neo4j_database,
        "ca": settings.neo4j_ca and str(settings.neo4j_ca),
    }
    with subprocess.Popen(command, text=True, **options) as worker:
        print(json.dumps(connection), file=worker.stdin, flush=True)
        yield worker


async def _time_search(worker, question):
    vector = embedder().question(question["query"]).tolist()
    request = {"query": question["query"], "vector": vector, "group": _GROUP}
    print(json.dumps(request), file=worker.stdin, flush=True)
    milliseconds, found = json.loads(worker.stdout.readline() or "[0, 0]")
    if not found:
        raise BadAnswer(f"Graphiti found nothing for {question['query'][:80]!r}")
    return milliseconds
