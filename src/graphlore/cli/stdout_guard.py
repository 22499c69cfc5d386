"""Reserve standard output for MCP messages, and send all other output to stderr."""

import os
import sys
from typing import Any


class _Stdout:
    """Text goes to stderr. The MCP transport writes to `buffer`, which is the client's pipe."""

    def __init__(self, descriptor: int) -> None:
        self.buffer = os.fdopen(descriptor, "wb", closefd=False)

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


def reserve_stdout() -> None:
    """The SDK diverts stray output only once it serves, and by then libraries have been loaded."""
    sys.stdout = _Stdout(os.dup(1))
    os.dup2(2, 1)
