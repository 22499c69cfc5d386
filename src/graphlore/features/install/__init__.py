"""Connecting agents to Graphlore, and checking that they are connected."""
