"""The verbs that show what was captured."""
