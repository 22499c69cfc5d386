"""Team memory in pull requests: Markdown files in the repository, which every clone follows."""
