"""What `consolidate` proposes. Nothing here writes a memory: a reviewer does."""
