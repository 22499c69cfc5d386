"""Queries on the board's tables."""
