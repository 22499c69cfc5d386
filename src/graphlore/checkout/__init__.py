"""Access to the agent's working copy and to git."""
