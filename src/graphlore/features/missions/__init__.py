"""Several agents on one project: missions, phases, tasks, findings and messages."""
