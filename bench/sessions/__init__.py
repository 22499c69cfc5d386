"""Measure what Graphlore learns from real agent sessions, and what it tells the next one."""
