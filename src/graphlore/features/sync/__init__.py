"""`push`: copy a project's history to a team server or to another home."""
