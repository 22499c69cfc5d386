"""What can be checked without trusting us: audits, exports, erasure, and the gate for skills."""
