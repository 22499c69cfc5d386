"""Readers of the transcripts that agent clients keep of their sessions."""
