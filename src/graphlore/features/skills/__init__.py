"""Scan an agent's skill before it runs, and notice when its files change."""
