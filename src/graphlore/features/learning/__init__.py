"""Memory that gets better with use: feedback, repeats, impact and consolidation."""
