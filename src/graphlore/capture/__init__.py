"""Memories that nobody typed: what is imported from files and from git."""
