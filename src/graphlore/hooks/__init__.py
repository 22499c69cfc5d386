"""The quick half of the hooks: what runs before the rest of Graphlore is loaded.

An agent waits for this at every tool call, so it imports only the standard library.
"""
