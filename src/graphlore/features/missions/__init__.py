"""Several agents on one project: missions, phases, tasks, findings and messages.

A verb proposes an event, `moves` lets `rules` judge it under the log's lock, `board` keeps the
resulting state, `lookup` reads that, and `graph` projects it.

Whether a holder lives: `leases` and `keeper`.
What an agent is told: `cards`, `story`, `briefing`, `overview`, `delivery` and `hooks`.
What a finding or a phase rests on: `evidence`, `outcomes` and `places`.
"""
