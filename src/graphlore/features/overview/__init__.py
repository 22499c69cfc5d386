"""What a project is, and how to build and test it, for the brief."""
