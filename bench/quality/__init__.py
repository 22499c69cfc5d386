"""How often the right memory comes first, at what cost in tokens, and how well we know it."""
