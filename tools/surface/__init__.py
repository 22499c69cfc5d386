"""The first promise: what is public keeps working. `make docs` adds to its snapshot."""
