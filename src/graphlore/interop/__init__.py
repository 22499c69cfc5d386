"""What frameworks and tracing tools need of the log: namespaced items, spans and traces."""
