"""Verbs for a person who looks over memory and mends it. The console is their main door."""
