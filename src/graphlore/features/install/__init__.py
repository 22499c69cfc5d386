"""`init`: connect agents to Graphlore, and check that they are connected."""
