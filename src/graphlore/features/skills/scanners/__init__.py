"""One scanner for each language. They read a text, and never run it."""
