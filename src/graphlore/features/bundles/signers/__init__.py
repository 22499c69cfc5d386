"""This user's keys, and the keys of others that they have pinned."""
