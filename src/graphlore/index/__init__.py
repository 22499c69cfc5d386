"""The log's local index, from which every write is decided."""
