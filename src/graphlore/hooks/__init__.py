"""What a hook does before it knows that it needs the rest of Graphlore.

An agent waits for this at every tool call, so it imports only the standard library.
"""
