"""The verbs of missions, by what they act on."""
