"""Episodes: one memory for each task of a coding session, made from its turns and tool calls."""
