"""The gate for skills: scan one, record its files, and notice when they change."""
