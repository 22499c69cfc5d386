"""Finds the secrets in a text. Start at `scanner.py`."""
