"""`import`: read files, folders and transcripts into memory, with one reader a format."""
