"""RFC 3161 timestamps of a log's head, or of a bundle."""
