"""The code beside the agent: its checkout, its symbols and imports, and their graph."""
