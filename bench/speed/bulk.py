"""Work in bulk, against the bare loop that does the same."""

import os
import secrets
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from bench.speed.bare_model import BareModel
from bench.speed.corpus import chunks
from bench.speed.loading import cache_vectors, opened, temporary_folder, write_log
from bench.speed.timing import BadAnswer
from graphlore.catalog import CATALOG
from graphlore.embed.embedder import Embedder
from graphlore.projection.changes import changes_of
from graphlore.projection.features import FeatureProjections
from graphlore.runtime.workspace import Workspace
from graphlore.settings import DEFAULT_EMBEDDER
from graphlore.store.changes import MEMORY, PASSAGE, Changes
from graphlore.store.neo4j import schema
from graphlore.store.neo4j.driver import open_driver
from graphlore.store.neo4j.scratch import scratch_scope

_TRANSACTION = 1000  # memories
_TEXTS_A_TURN = 100  # about what the product embeds at once
_ONNX_BATCH = 16


def embedding(corpus, size):
    """Texts a second. The product's rate includes writing to its cache."""
    cores = os.cpu_count()
    narrow, wide = BareModel(), BareModel(threads=cores)

    def sorted_batches(texts):
        texts = sorted(texts, key=len)
        for first in range(0, len(texts), _ONNX_BATCH):
            wide.batch(texts[first : first + _ONNX_BATCH])

    with (
        temporary_folder() as home,
        closing(Embedder(DEFAULT_EMBEDDER, home, wait_seconds=600)) as product,
        ThreadPoolExecutor(cores) as pool,
    ):
        ways = {
            "graphlore": product.passages,
            "threads": lambda texts: list(pool.map(narrow.one, texts)),
            "batches": sorted_batches,
        }
        seconds = dict.fromkeys(ways, 0)
        for embed in ways.values():
            embed(["A text to warm up with.", "And another."])
        for turn, chunk in enumerate(chunks(0, size, _TEXTS_A_TURN)):
            texts = [corpus.memory(number)["text"] for number in chunk]
            for name in reversed(ways) if turn % 2 else ways:
                seconds[name] += _seconds(ways[name], texts)
    return {name: size / taken for name, taken in seconds.items()}


def rebuild(corpus, size):
    """Memories a second, in a project of its own that is removed afterwards."""
    with temporary_folder() as home:
        write_log(home, size)
        cache_vectors(corpus, home, size)
        with opened(home) as project:
            connection, dimensions = project.store.connection, corpus.vectors([0]).shape[1]
            schema.ensure_schema(connection)
            schema.ensure_vector_index(connection, project.embedder.tag, dimensions)
            transactions = list(_transactions(project))
            _bare_merge(project.settings, transactions[:2])  # to warm up
            bare = _bare_merge(project.settings, transactions)
            ours = _rebuild(project) + _rebuild(project)
            bare += _bare_merge(project.settings, transactions)
    return {"graphlore": 2 * size / ours, "bare": 2 * size / bare}


def _rebuild(project):
    with (
        scratch_scope(project.settings, project.store.scope),
        closing(Workspace(project.settings, CATALOG)) as workspace,
    ):
        started = time.perf_counter()
        reply = CATALOG.verbs["rebuild"].call(workspace, {})
        seconds = time.perf_counter() - started
        if reply.data["degraded"] or workspace.project().embedder.computed:
            raise BadAnswer(f"the rebuild was degraded, or embedded something: {reply.text}")
        return seconds


def _bare_merge(settings, transactions):
    scope = secrets.token_hex(16)
    with (
        scratch_scope(settings, scope),
        open_driver(settings) as driver,
        driver.session(database=settings.neo4j_database) as session,
    ):
        started = time.perf_counter()
        for statements in transactions:
            with session.begin_transaction() as transaction:
                for query, rows in statements.items():
                    transaction.run(query, scope=scope, rows=rows)
        return time.perf_counter() - started


def _transactions(project):
    """The product's nodes, edges and vectors as rows for plain statements, made off the clock."""
    features = FeatureProjections(CATALOG.projections)
    seq, last = 0, project.journal.refresh().tip.seq
    while seq < last:
        events, tip = project.journal.events_after(seq, _TRANSACTION, 10**9)
        changes = Changes.of(
            c
            for event in events
            for c in changes_of(event, project.name, features.changes_of, project.journal.rules)
        )
        statements, seq = defaultdict(list), tip.seq
        for (label, id), properties, also in changes.nodes.values():
            query = f"UNWIND $rows AS r MERGE {_node('n', label, 0)} ON CREATE SET n += r[1]"
            row = [id, properties]
            if (label, also) == (MEMORY, PASSAGE):
                name = schema.vector_property(project.embedder.tag)
                query += f", n:{also} WITH n, r "
                query += f"CALL db.create.setNodeVectorProperty(n, '{name}', r[2])"
                row.append(project.embedder.passages([properties["text"]])[0].tolist())
            statements[query].append(row)
        for source, type, target, *_ in changes.edges:
            ends = f"MATCH {_node('a', source.label, 0)} MATCH {_node('b', target.label, 1)}"
            query = f"UNWIND $rows AS r {ends} MERGE (a)-[:{type}]->(b)"
            statements[query].append([source.id, target.id])
        yield statements


def _node(name, label, column):
    return f"({name}:{label} {{scope: $scope, id: r[{column}]}})"


def _seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started
