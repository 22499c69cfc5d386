"""What can be checked without trusting us: signed exports, timestamps, and the gate for skills."""
