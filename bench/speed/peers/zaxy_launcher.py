"""Runs in Zaxy's environment: its command line, kept offline, and `load LOG EVENTS`."""

import json
import sys
from pathlib import Path

from zaxy.cli import main
from zaxy.embedded_graph_store import EmbeddedGraphStore
from zaxy.event import EventLog

_execute = EmbeddedGraphStore._execute


def execute_offline(store, statement, *arguments, **options):
    """Zaxy would download a vector index, which by default it uses only past 100,000 vectors."""
    if statement.startswith("INSTALL"):
        raise RuntimeError("the benchmark downloads nothing")
    return _execute(store, statement, *arguments, **options)


if __name__ == "__main__":
    EmbeddedGraphStore._execute = execute_offline
    if sys.argv[1] == "load":
        with Path(sys.argv[3]).open(encoding="utf-8") as events:
            EventLog(sys.argv[2]).append_many([json.loads(line) for line in events])
    else:
        main()
