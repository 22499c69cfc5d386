"""Turning text into vectors, and reranking. `models` is the way in; `providers` picks what runs."""
