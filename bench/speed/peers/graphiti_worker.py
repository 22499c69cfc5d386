"""Runs in Graphiti's environment. Reads a connection, then questions, and times each search."""

import asyncio
import json
import sys
import time

import neo4j
from graphiti_core.driver.neo4j_driver import Neo4jDriver
from graphiti_core.search.search_filters import SearchFilters
from graphiti_core.search.search_utils import node_fulltext_search, node_similarity_search

_LIMIT = 20  # what its own search asks of each lane, for ten results


def connect(uri, user, password, database, ca):
    """Outside an event loop, where the driver would make all its indexes. It takes no CA."""
    driver = Neo4jDriver(uri, user, password, database)
    options = {"auth": (user, password), "telemetry_disabled": True}
    if ca:
        uri = uri.replace("+s://", "://")
        options |= {"encrypted": True, "trusted_certificates": neo4j.TrustCustomCAs(ca)}
    driver.client = neo4j.AsyncGraphDatabase.driver(uri, **options)
    return driver


async def answer(driver):
    for question in map(json.loads, sys.stdin):
        rest = SearchFilters(), [question["group"]], _LIMIT
        started = time.perf_counter()
        lanes = await asyncio.gather(
            node_fulltext_search(driver, question["query"], *rest),
            node_similarity_search(driver, question["vector"], *rest),
        )
        milliseconds = 1000 * (time.perf_counter() - started)
        print(json.dumps([milliseconds, sum(map(len, lanes))]), flush=True)
    await driver.close()


if __name__ == "__main__":
    asyncio.run(answer(connect(**json.loads(sys.stdin.readline()))))
