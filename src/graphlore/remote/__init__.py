"""Using a team server: the client, and the spool for writes that must wait."""
