"""Memory that follows git: where the code stood when a memory was made, and where it is now."""
