"""Other memory systems, each in an environment of its own, timed beside Graphlore."""
