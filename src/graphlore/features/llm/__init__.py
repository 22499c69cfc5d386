"""An optional language model. Only these verbs call it, and all that it says waits for review."""
