"""Memory for other programs: agent frameworks, model clients and a proxy."""
