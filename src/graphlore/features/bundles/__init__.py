"""Exports: signed and encrypted bundles, and plain JSON Lines."""
