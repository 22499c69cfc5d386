"""What runs a call: the workspace, its projects, verbs, features and hook steps."""
