"""OpenTelemetry spans for calls, and sessions or missions exported as traces."""
