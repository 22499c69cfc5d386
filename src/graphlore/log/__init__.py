"""The log: the only truth. docs/log-format.md specifies what is written."""
