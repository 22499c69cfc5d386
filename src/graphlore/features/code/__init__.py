"""The repository's files, symbols and imports in the graph, and outlines of files."""
