"""The default store: SQLite with FTS5, and a matrix of vectors in memory."""
