"""Every error that Graphlore raises on purpose. The message names the cause and what to try."""


class GraphloreError(Exception):
    """The root: doors print these as they are, and treat anything else as a bug."""


class InvalidInput(GraphloreError, ValueError):
    """An argument, a setting or a line of a file cannot be used. Nothing was written."""


class NotFound(GraphloreError, LookupError):
    """No memory or entity has that id."""


class Forbidden(GraphloreError):
    """The caller's key does not allow it. Nothing was written."""


class TooManyCalls(GraphloreError):
    """The caller's key is over its rate limit. Nothing was written."""

    def __init__(self, message: str, seconds: float = 1) -> None:
        super().__init__(message)
        self.seconds = seconds  # until it may call again


class ServerBusy(TooManyCalls):
    """The server has more calls than it can answer in time. Nothing was written."""


class LogError(GraphloreError):
    """The log cannot be read or written."""


class StoreUnavailable(GraphloreError):
    """The store does not answer. The log is unaffected, and the store catches up later."""


class CannotWrite(StoreUnavailable):
    """An index takes no changes, as on a full disk. What it holds may still be read."""


class ChangesRefused(StoreUnavailable):
    """The store is well, but will never take these values."""


class ModelUnavailable(GraphloreError):
    """A model cannot be loaded, or gives no usable answer."""


class IndexDamaged(GraphloreError):
    """A rebuildable file was corrupt and has been discarded, so trying again will work."""
