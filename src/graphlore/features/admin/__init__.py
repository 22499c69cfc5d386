"""Maintenance commands: doctor, status, usage, verify, rebuild, re-embed and cypher."""
