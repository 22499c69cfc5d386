"""The web console. Its pages call verbs, and never read the log or the store themselves."""
