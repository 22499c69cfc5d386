"""Flag memories whose code has changed, has gone, or is on an unmerged branch."""
