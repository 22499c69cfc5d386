"""Small helpers for files, SQLite, threads, HTTP and validation."""
