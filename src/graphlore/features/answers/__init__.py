"""Exact answers from the graph and from git, through `recall`, `show` and `why`."""
