"""The store for teams and large histories. All of our Cypher is in this package."""
