"""`import`: read files and folders into memory, with one reader for each format."""
