"""Questions to the board."""
