"""The write path: deciding what to log, and carrying the log into the store."""
