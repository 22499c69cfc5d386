"""The console: a door for people. Its pages call verbs, and read no log and no store."""
