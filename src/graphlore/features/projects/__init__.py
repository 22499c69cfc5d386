"""Listing, renaming, merging and deleting projects."""
