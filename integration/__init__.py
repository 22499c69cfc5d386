"""Tests that need a real Neo4j, and the launcher that starts one."""
