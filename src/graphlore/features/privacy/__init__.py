"""Keeping things out of memory: masking secrets, pausing, and showing what was kept."""
