"""Several agents on one project: missions, phases, tasks, findings and messages.

A verb proposes an event, `moves` lets `rules` judge it under the log's lock, `board` keeps the
resulting state, and `graph` projects it.
"""
