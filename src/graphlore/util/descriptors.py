"""The process's file descriptors. Windows has no such limit to run into."""

import os
import sys
from contextlib import suppress

_PLENTY = 10_240  # macOS refuses more, whatever its hard limit says


def share_in_use() -> float:
    """The share of its limit that the process has open; 0 where that cannot be told."""
    if sys.platform == "win32":
        return 0
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        return len(os.listdir("/dev/fd")) / limit if limit > 0 else 0  # noqa: PTH208
    except FileNotFoundError:
        return 0
    except OSError:  # listing them takes one too
        return 1


def raise_limit() -> None:
    """Raise the soft limit, which is often 1,024 or 256, as far as the hard one allows."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _PLENTY if hard == resource.RLIM_INFINITY else min(hard, _PLENTY)
        if 0 < soft < wanted:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
