"""A team server's protocol and keys, its client, and the spool for writes that must wait."""
