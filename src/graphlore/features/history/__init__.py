"""A repository's commits as memories."""
